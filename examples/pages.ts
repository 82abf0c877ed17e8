// What the jobs that read data/pages.jsonl share. A job may import its own modules.

export interface Page {
  url: string;
  html: string;
}

export function linksOf({ url, html }: Page): string[] {
  return [...new Set(Array.from(html.matchAll(/href="([^"]+)"/g), ([, link]) => new URL(link!, url).href))];
}

export function wordsOf({ html }: Page): string[] {
  return (
    html
      .replaceAll(/<[^>]*>/g, ' ')
      .toLowerCase()
      .match(/\p{L}+/gu) ?? []
  );
}
