import { price } from './price';

price({ cost: 2 });
