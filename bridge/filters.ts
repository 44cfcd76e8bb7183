const WILDCARDS = ['+', '#']

/** Wildcards at the start of a filter pass over topics such as `$SYS`. */
function isHiddenFrom(wild: string, other: string): boolean {
  return WILDCARDS.includes(wild[0] ?? '') && other.startsWith('$')
}

/** Whether some topic matches both filters. */
export function overlap(one: string, other: string): boolean {
  if (isHiddenFrom(one, other) || isHiddenFrom(other, one)) return false
  const [ones, others] = [one.split('/'), other.split('/')]
  for (let depth = 0; depth < Math.max(ones.length, others.length); depth++) {
    const levels = [ones[depth], others[depth]]
    if (levels.includes('#')) return true
    if (levels.includes(undefined) || (levels[0] !== levels[1] && !levels.includes('+'))) return false
  }
  return true
}

/** Whether `wide` matches every topic that `narrow` does. */
export function covers(wide: string, narrow: string): boolean {
  if (isHiddenFrom(wide, narrow)) return false
  const [wides, narrows] = [wide.split('/'), narrow.split('/')]
  for (const [depth, level] of wides.entries()) {
    const other = narrows[depth]
    if (level === '#') return true
    if (other === undefined || other === '#' || (level !== '+' && level !== other)) return false
  }
  return wides.length === narrows.length
}

/** The same topics, without the filters that add nothing. Those that are left may still overlap in part. */
export function essentialFilters(filters: readonly string[]): string[] {
  const distinct = [...new Set(filters)]
  return distinct.filter((filter) => !distinct.some((other) => other !== filter && covers(other, filter)))
}
