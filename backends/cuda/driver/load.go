package driver

import "github.com/tunerd/tunerd/backends/cuda/internal/dl"

// Load is the default binding. It opens the driver's library at run time.
func Load() (*API, error) {
	api := new(API)
	return api, dl.Open("libcuda.so.1", api)
}
