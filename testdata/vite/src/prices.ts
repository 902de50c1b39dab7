// The types vanish from the served code, so its lines differ from these.
export interface Item {
  name: string;
  price: number;
}

export function total(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.price, 0);
}

export function average(items: Item[]): number {
  if (items.length === 0) {
    throw new RangeError('there is nothing to average');
  }
  return total(items) / items.length;
}
