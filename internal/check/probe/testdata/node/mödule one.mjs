export function half(n) { // ran
  if (n) return n / 2; // ran
  return 0; // unrun
}
