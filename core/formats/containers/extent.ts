/** The units that tar pads to with zeros. */
export const TAR_BLOCK_BYTES = 512;
export const TAR_RECORD_BYTES = 10_240;

/** Whether so many zeros at the end of a file only fill its last record, as BSD tar does to what it compresses. */
export const isTarPadding = (zeros: number, fileBytes: number): boolean =>
  fileBytes % TAR_BLOCK_BYTES === 0 && zeros < TAR_RECORD_BYTES;

/** How long a stream is, with and without the zeros at its end, such as an unfinished download leaves. */
export class Extent {
  bytes = 0;
  dataBytes = 0;

  add(data: Buffer): void {
    const last = data.findLastIndex((byte) => byte !== 0);
    if (last >= 0) this.dataBytes = this.bytes + last + 1;
    this.bytes += data.length;
  }

  async *measure(blocks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
    for await (const data of blocks) {
      this.add(data);
      yield data;
    }
  }
}
