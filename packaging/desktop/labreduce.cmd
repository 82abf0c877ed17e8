@echo off
setlocal
set ELECTRON_RUN_AS_NODE=1
set ELECTRON_NO_ASAR=1
"%~dp0..\..\LabReduce.exe" "%~dp0..\app.asar.unpacked\dist\cli.mjs" %*
