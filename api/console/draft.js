// A config that is being edited.

export class Draft {
  /** @param {Config} stored As the server sent it, with masks in place of secrets. */
  constructor(stored) {
    this.stored = new Map(Object.entries(stored));
    this.values = new Map(this.stored);
    this.onChange = () => {};
  }

  /** @param {string} key */
  get(key) {
    return this.values.get(key) ?? "";
  }

  /**
   * @param {string} key
   * @param {string} value An empty one removes the key.
   */
  set(key, value) {
    if (value === "" && this.stored.get(key) !== "") this.values.delete(key);
    else this.values.set(key, value);
    this.onChange();
  }

  /**
   * The items of a key that is a list.
   * @param {string} key
   */
  list(key) {
    return [
      ...new Set(
        this.get(key)
          .split(",")
          .map((item) => item.trim()),
      ),
    ].filter((item) => item);
  }

  config() {
    return Object.fromEntries(this.values);
  }

  /**
   * Only what has changed, with null for a key that is gone. So a mask is never saved, and what someone
   * else has changed meanwhile stays.
   * @returns {[string, string | null][]}
   */
  changes() {
    const keys = [...new Set([...this.stored.keys(), ...this.values.keys()])];
    const changed = keys.filter((key) => this.stored.get(key) !== this.values.get(key));
    return changed.map((key) => [key, this.values.get(key) ?? null]);
  }
}
