// The part that we use of a library that comes without types.
declare module 'seek-bzip' {
  class Stream {
    readByte(): number;
  }
  const Bunzip: {
    Stream: typeof Stream;
    /** Decodes one stream, and reads no byte past its end. */
    decode(input: Stream, output: { writeByte(byte: number): void }): void;
  };
  export default Bunzip;
}
