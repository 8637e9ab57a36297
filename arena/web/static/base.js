// What every link starts with, as in `${BASE}/games`. It is empty without --base-path.

export const BASE = new URL("..", import.meta.url).pathname.slice(0, -1);
