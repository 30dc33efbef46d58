// Ceilings on what is read, each far above real use. docs/inputs.md lists them.
const MIB = 1024 * 1024;

/** A longer line is skipped. A whole `kubectl get --raw` list is one line. */
export const LINE_BYTES_MAX = 64 * MIB;
/** What a log message is cut to, with its continuation lines. */
export const MESSAGE_CHARS_MAX = 256 * 1024;
/** One API object, or one record of an export. */
export const DOCUMENT_CHARS_MAX = 64 * MIB;
/** The API server stores no object over 1.5 MiB, and YAML is slow to parse. */
export const YAML_CHARS_MAX = 4 * MIB;
export const DOCUMENT_DEPTH_MAX = 200;
export const WRAPPER_LAYERS_MAX = 8;
/** Compression and archives inside one another. A `.tar.gz` counts as two. */
export const ARCHIVE_DEPTH_MAX = 6;
export const FILES_MAX = 200_000;
/** Floods of one repeated line compress about 200 times; deflate cannot pass 1,032. */
export const EXPANSION_RATIO_MAX = 500;
export const EXPANSION_FREE_BYTES = 64 * MIB;
/** Work goes by the line as much as by the byte. Floods and dumps have two or three to a packed byte. */
export const EXPANSION_LINES_PER_BYTE_MAX = 8;
export const EXPANSION_FREE_LINES = 100_000;
/** A zip file is read from its end, so one from a pipe or another archive is held in memory. */
export const BUFFERED_ZIP_BYTES_MAX = 256 * MIB;
/** A file found in a folder or archive is given up after this many lines in no known format. */
export const UNRELATED_LINES_MAX = 20_000;
/** A file with more lines in no format is some other program's log, and not a person's paste. */
export const PASTE_LINES_MAX = 300;
/** A folder or an archive with more files is a bundle, and holds no pastes. */
export const PASTED_FILES_MAX = 30;

export const formatMib = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;
