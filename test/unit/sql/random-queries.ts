// Seeded queries over small tables with nulls and repeats. Each has one right answer, in any order unless it says one.

export async function addRandomTables({ add }) {
  const some = (salt, count) => `(hash(i, ${salt}) % ${count})::int`;
  const gappy = (salt, value) => `case when ${some(salt + 100, 6)} > 0 then ${value} end`;
  const table = (salt, rows, idType, keyType) => `
    select (i * ${salt} // 3)::${idType} as id, ${gappy(salt, some(salt, 25))}::${keyType} as k, ${gappy(salt + 10, some(salt + 10, 4))} as g,
      ${gappy(salt + 20, `${some(salt + 20, 2000)} / 8 - 50`)}::decimal(9,3) as v, ${gappy(salt + 30, `chr(97 + ${some(salt + 30, 5)})`)} as s
    from range(${rows}) t(i)`;
  await add('a', table(1, 90, 'bigint', 'int'), 17, { sorted: ['id'] });
  await add('b', table(3, 40, 'int', 'bigint'), 9, { sorted: ['id'] });
  await add('c', table(5, 9, 'int', 'decimal(6,1)'), 4);
  await add('e', table(2, 0, 'int', 'int'), 4);
}

export function randomQuery(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const pick = (...choices) => {
    const choice = choices[Math.floor(random() * choices.length)];
    return typeof choice === 'function' ? choice() : choice;
  };
  const chance = (share) => random() < share;
  let names = 0;
  const ctes = [];
  const of = (aliases, ...columns) => `${pick(...aliases)}.${pick(...columns)}`;
  const key = (aliases) =>
    pick(
      ...Array(5).fill(of(aliases, 'id', 'id', 'k', 'k', 'g')),
      `coalesce(${of(aliases, 'k', 'g')}, 1)`,
      `${of(aliases, 'id', 'k')} + 1`,
    );
  const equality = (ours, theirs) =>
    pick(
      ...Array(6).fill(() => `${key(ours)} = ${key(theirs)}`),
      () => `${of(ours, 's')} = ${of(theirs, 's')}`,
      () => `${key(ours)} is not distinct from ${key(theirs)}`,
    );
  const filter = (aliases) =>
    pick(
      `${of(aliases, 'v')} > 20`,
      `${of(aliases, 'k', 'g', 's')} is null`,
      `${of(aliases, 's')} <> 'b'`,
      `${of(aliases, 'g')} in (0, 2)`,
      `(${of(aliases, 'id')} < 15 or ${of(aliases, 'k')} > 12)`,
      `coalesce(${of(aliases, 'g')}, 1) = 1`,
    );

  function source(depth) {
    const alias = `x${names++}`;
    if (ctes.length > 0 && chance(0.3)) return [`${pick(...ctes).name} ${alias}`, alias];
    return [
      `${depth > 0 && chance(0.4) ? `(${relation(depth - 1)})` : pick('a', 'a', 'a', 'b', 'b', 'b', 'c', 'c', 'e')} ${alias}`,
      alias,
    ];
  }

  function from(depth, joins = pick(0, 0, 1, 1, 2)) {
    let [sql, first] = source(depth);
    const [aliases, where] = [[first], []];
    for (let left = joins; left > 0; left--) {
      const [next, alias] = source(depth);
      const type = pick('cross', 'inner', 'inner', 'left', 'left', 'right', 'full', 'semi', 'anti');
      const on = [equality(aliases, [alias]), ...(chance(0.3) ? [filter([...aliases, alias])] : [])];
      if (type === 'cross') where.push(...on);
      const isUsing = aliases.length === 1 && type !== 'cross' && chance(0.15);
      sql += ` ${type} join ${next}${type === 'cross' ? '' : isUsing ? ` using (${pick('id', 'k')})` : ` on ${on.join(' and ')}`}`;
      if (type !== 'semi' && type !== 'anti') aliases.push(alias);
    }
    if (chance(0.4)) where.push(filter(aliases));
    if (depth > 0 && chance(0.35)) where.push(condition(aliases, depth - 1));
    return {
      aliases,
      where,
      sql: (...more) =>
        `from ${sql}${[...where, ...more].length > 0 ? ` where ${[...where, ...more].join(' and ')}` : ''}`,
    };
  }

  function scalar(outer, depth) {
    const { aliases, sql } = from(depth, pick(0, 0, 1));
    return `(select ${pick('max', 'sum', 'count')}(${of(aliases, 'v')}) ${chance(0.7) ? sql(equality(outer, aliases)) : sql()})`;
  }

  function condition(outer, depth) {
    const { aliases, sql } = from(depth, pick(0, 0, 1));
    const listed = () =>
      `(select ${key(aliases)} ${sql()}${chance(0.3) ? ' group by 1 having count(*) > 1' : ''})`;
    return pick(
      () => `${pick('', 'not ')}exists (select * ${sql(equality(outer, aliases))})`,
      () => `${key(outer)} ${pick('in', 'in', 'not in')} ${listed()}`,
      () => `(${key(outer)} in ${listed()}) is null`,
      () => `${of(outer, 'v')} < ${scalar(outer, depth)}`,
    );
  }

  const aggregate = (aliases) =>
    pick(
      ...['sum', 'min', 'max', 'count', 'median'].map((name) => `${name}(${of(aliases, 'v')})`),
      'count(*)',
      `count(distinct ${of(aliases, 'k', 's', 'id')})`,
      `sum(${of(aliases, 'v')}) filter (where ${filter(aliases)})`,
      `round(avg(${of(aliases, 'v', 'k')}) + 0.000013, 3)`,
    );

  /** Each has the columns id, k, g, v and s. */
  function relation(depth) {
    if (depth > 0 && chance(0.15))
      return `(${relation(depth - 1)}) ${pick('union all', 'union all', 'union', 'except', 'intersect all', 'union all by name')} (${relation(depth - 1)})`;
    const { aliases, sql } = from(depth);
    const [id, k, g, s] = [key(aliases), key(aliases), of(aliases, 'g'), of(aliases, 's')];
    const plain = (value) => `${id} as id, ${k} as k, ${g} as g, ${value} as v, ${s} as s ${sql()}`;
    const over = () =>
      `over (${pick('', ...Array(4).fill(`partition by ${pick(id, k, s, `${g}, ${s}`)}`))} order by ${of(aliases, 'v')})`;
    const select = pick(
      () => `select ${plain(of(aliases, 'v'))}`,
      () => `select ${pick(...aliases)}.* ${sql()}`,
      () => `select distinct ${plain('1')}`,
      () => `select ${plain(scalar(aliases, 0))}`,
      () =>
        `select ${plain(`${pick('rank()', `sum(${of(aliases, 'v')})`)} ${over()}`)}${chance(0.3) ? ` qualify rank() ${over()} <= 2` : ''}`,
      () =>
        `select ${plain(aggregate(aliases))} group by ${pick('1, 2, 3, 5', 'all', `rollup(${id}, ${g}), 2, 5`)}`,
      () =>
        `select ${id} as id, count(*) as k, min(${g}) as g, ${aggregate(aliases)} as v, max(${s}) as s ${sql()} group by 1${chance(0.3) ? ' having count(*) > 1' : ''}`,
      () =>
        `select ${id} as id, rank() over (order by count(*)) as k, ${g} as g, ${aggregate(aliases)} as v, min(${s}) as s ${sql()} group by 1, 3`,
      () =>
        `select count(*) as id, max(${k}) as k, min(${g}) as g, ${aggregate(aliases)} as v, max(${s}) as s ${sql()}`,
    );
    return chance(0.15)
      ? `${select} order by ${order()} limit ${pick(1, 7, 30)} offset ${pick(0, 0, 2)}`
      : select;
  }

  const order = () =>
    [pick(2, 4, 5), 1, 2, 3, 4, 5]
      .map((place) => `${place}${pick('', '', ' desc', ' nulls first')}`)
      .join(', ');
  if (chance(0.25)) ctes.push({ sql: relation(1), name: 'w' });
  const isOrdered = chance(0.3);
  const body = isOrdered ? `select * from (${relation(2)}) order by ${order()}` : relation(2);
  return {
    sql: `${ctes.map(({ name, sql }) => `with ${name} as (${sql}) `).join('')}${body}`,
    isOrdered,
    tasks: pick(2, 3, 3, 5),
  };
}
