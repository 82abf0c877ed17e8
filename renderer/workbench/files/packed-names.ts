// The endings of the files that the node expands or converts.
const COMPRESSED = 'gz|gzip|zstd?|bz2|bzip2|xz|deflate';
const ARCHIVE = 'zip|tar|tgz|tzstd?|tbz2?|txz';

const PACKED = new RegExp(`\\.(xls[xm]?|parquet|${ARCHIVE}|${COMPRESSED})$`, 'i');
const HOLDS_FILES = new RegExp(`\\.(${ARCHIVE})(\\.\\w+)?$`, 'i');
const TABLE = new RegExp(`\\.(csv|tsv|xls[xm])(\\.(${COMPRESSED}))?$`, 'i');

export const isPackedName = (name: string): boolean => PACKED.test(name);
export const isArchiveName = (name: string): boolean => HOLDS_FILES.test(name);
export const isTableName = (name: string): boolean => TABLE.test(name);
