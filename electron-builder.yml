appId: org.labreduce.app
productName: LabReduce
directories:
  output: release
  buildResources: packaging/icons
extraMetadata:
  main: dist/desktop.mjs
  desktopName: org.labreduce.app.desktop
  homepage: file:///opt/LabReduce/resources/app.asar.unpacked/docs/admin.md
npmRebuild: false
publish: null

files:
  - dist/**
  - docs/**
  - examples/**
  - packaging/icons/*.png
  - '!node_modules/**'
  - '!dist/sandbox'
# The node and its runners are plain Node programs, which cannot read the archive.
asarUnpack:
  - dist/**
  - docs/**
  - examples/**
extraResources:
  - from: packaging/desktop
    to: bin
    filter: labreduce*
  - from: packaging/apparmor
    to: apparmor
# Adds the target platform's esbuild, DuckDB and sandbox outside the archive, and fails on another's binary.
afterPack: packaging/native-parts.ts

electronFuses:
  # The node, the runners and the command line are this executable run as Node.
  runAsNode: true
  enableNodeOptionsEnvironmentVariable: false
  # Playwright drives the packaged app through this. With runAsNode on, it opens nothing more.
  enableNodeCliInspectArguments: true
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  resetAdHocDarwinSignature: true

win:
  target: nsis
  icon: packaging/icons/icon.ico
nsis:
  perMachine: true
  oneClick: true
  include: packaging/desktop/installer.nsh
  artifactName: LabReduce-Setup-${version}.${ext}

mac:
  target: dmg
  icon: packaging/icons/icon.icns
  category: public.app-category.education
  extendInfo:
    NSLocalNetworkUsageDescription: LabReduce finds the other PCs of its cluster on the local network and shares work with them.
    NSBonjourServices: [_labreduce._tcp]

linux:
  target: [deb, AppImage]
  # `labreduce` is the command line.
  executableName: labreduce-desktop
  syncDesktopName: true
  icon: packaging/icons
  category: Science
  maintainer: LabReduce <labreduce@localhost>
deb:
  afterInstall: release/after-install.sh
  fpm:
    - --conflicts=labreduce-headless
    - --depends=bubblewrap
    - --before-remove=packaging/deb/prerm
    - release/labreduce=/usr/bin/labreduce
