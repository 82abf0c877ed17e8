const LITTER =
  /^(?:\.DS_Store|\._.*|__MACOSX|\.Spotlight-V100|\.Trashes|\.Trash-\d+|\.fseventsd|\.TemporaryItems|\.localized|Icon\r|Thumbs\.db|ehthumbs\.db|desktop\.ini|\$RECYCLE\.BIN|System Volume Information|~\$.*|\.~lock\..*#|\.directory|\.git|\.ipynb_checkpoints|_SUCCESS|\..*\.crc)$/i;

/** Whether a path is, or lies in, something that an operating system or a tool left behind. */
export function isLitter(path: string): boolean {
  return path.split(/[/\\]/).some((part) => LITTER.test(part));
}
