/** What JSON would carry of a value, at a fraction of the cost of writing and parsing it. */
export function copy(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copy);
  const made = {};
  for (const key in value) if (value[key] !== undefined) made[key] = copy(value[key]);
  return made;
}
