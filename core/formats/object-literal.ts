/** Names enter the code only as JSON strings. `__proto__` is an ordinary field only when it is computed. */
export function objectLiteral(fields: [name: string, code: string][]): string {
  const key = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));
  return `{ ${fields.map(([name, code]) => `${key(name)}: ${code}`).join(', ')} }`;
}
