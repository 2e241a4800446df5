interface Item {
  cost: number;
}

export function price(item: Item, sale?: boolean): number { // ran
  // a comment
  if (item.cost < 0) { // ran
    throw new Error('negative'); // unrun
  }
  if (sale) return 0; // unrun
  return Math.max( // ran
    item.cost, // ran
    1, // ran
  );
}

export function never(): number { // unrun
  return 1; // unrun
}
