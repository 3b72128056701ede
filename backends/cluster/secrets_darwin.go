package cluster

// closeToChildren can do nothing here.
func closeToChildren() error { return nil }
