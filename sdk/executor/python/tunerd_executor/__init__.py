"""A tunerd executor that tunes Python functions. `plugin` and `protocol` also serve executors of other kinds."""
