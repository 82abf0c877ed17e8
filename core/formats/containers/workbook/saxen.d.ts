// The part that we use of a library that comes without types.
declare module 'saxen' {
  export class Parser {
    on(event: 'openTag', handle: (name: string, attributes: () => Record<string, string>) => void): this;
    on(event: 'closeTag' | 'text' | 'cdata', handle: (text: string) => void): this;
    write(xml: string): this;
    end(): void;
  }
}
