import { expect, test } from 'vitest';
import { readEnvironmentFile } from '../../../core/job/environments/environment-file.ts';
import { keyOf, requestFor, splitPackages } from '../../../core/job/environments/request.ts';
import { unsolved } from '../../../core/job/environments/solver.ts';
import { Room } from '../../support/nodes.ts';

test.each([
  ['numpy,pandas=3', ['numpy', 'pandas=3']],
  [' numpy , scipy>=1.14, <2，r-base,', ['numpy', 'scipy>=1.14, <2', 'r-base']],
  ['numpy pandas >= 3 scipy 1.14', ['numpy', 'pandas >= 3', 'scipy 1.14']],
  ['numpy,7zip', ['numpy', '7zip']],
])('"%s" is split into packages', (list, specs) => {
  expect(splitPackages(list)).toEqual(specs);
});

test.each([
  '--file=x',
  '-c',
  '../a',
  'a.conda',
  'list.txt',
  'a[url=b]',
  'a;b',
  '$(a)',
  'a\nb',
  'https://u:secret@a.test/c::b',
])('%j is no package', (spec) => {
  expect(() => requestFor('python', { specs: [spec] })).toThrow(/^(?!.*secret).*is not a package/s);
});

test('Python is added only where it is needed and not named', () => {
  const specsOf = (language, specs, pip?) => requestFor(language, { specs, pip }).specs;
  expect(specsOf('python', ['numpy'])).toEqual(['numpy', 'python']);
  expect(specsOf('python', ['python=3.12', 'python-dateutil'])).toEqual(['python-dateutil', 'python=3.12']);
  expect(specsOf('streaming', ['r-base'])).toEqual(['r-base']);
  expect(specsOf('streaming', [], { lines: ['a'] })).toEqual(['pip', 'python']);
  expect(() => specsOf('javascript', ['numpy'])).toThrow('Packages are for Python');
});

test('a request is the same in any order and with any password, and differs by platform', () => {
  const key = (specs, more = {}) => keyOf(requestFor('python', { specs, platform: 'linux-64', ...more }));
  expect(key(['a', 'b'])).toBe(key(['b', 'a', 'python']));
  expect(key(['a'])).not.toBe(key(['a'], { platform: 'win-64' }));
  expect(key(['a'], { channels: ['https://u:p@a.test/t/token/c'] })).toBe(
    key(['a'], { channels: ['https://a.test/c'] }),
  );
  expect(unsolved('No https://u:p@a.test/t/token/c').message).toMatch(/No https:\/\/a.test\/c$/);
});

test('an environment file is a new request when its local wheel changes', async () => {
  await using room = new Room();
  const path = room.write('e.yml', 'name: e\ndependencies:\n  - numpy\n  - pip:\n    - ./a.whl\n');
  const keyWith = async (wheel) => {
    room.write('a.whl', wheel);
    return keyOf(requestFor('python', await readEnvironmentFile(path)));
  };
  expect(await keyWith('1')).toBe(await keyWith('1'));
  expect(await keyWith('1')).not.toBe(await keyWith('2'));
  await expect(readEnvironmentFile(room.write('f.yml', 'numpy\n'))).rejects.toThrow('under "dependencies:"');
  await expect(readEnvironmentFile(room.path('none.yml'))).rejects.toThrow('no such file');
});
