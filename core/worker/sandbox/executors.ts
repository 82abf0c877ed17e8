/** The one program of MXC's package that each platform needs. The build copies it to dist/sandbox/ARCH/. */
export const EXECUTORS: Partial<Record<NodeJS.Platform, string>> = {
  linux: 'lxc-exec',
  darwin: 'mxc-exec-mac',
  win32: 'wxc-exec.exe',
};
