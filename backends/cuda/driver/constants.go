package driver

// Each constant is followed by its name in cuda.h, against which a test checks it.

// The results that get special treatment.
const (
	Success     Result = 0   // CUDA_SUCCESS
	OutOfMemory Result = 2   // CUDA_ERROR_OUT_OF_MEMORY
	NoDevice    Result = 100 // CUDA_ERROR_NO_DEVICE
)

// The attributes of a device.
const (
	MaxThreadsPerBlock     Attribute = 1   // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	MaxBlockX              Attribute = 2   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X
	MaxBlockY              Attribute = 3   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y
	MaxBlockZ              Attribute = 4   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z
	MaxGridX               Attribute = 5   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X
	MaxGridY               Attribute = 6   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y
	MaxGridZ               Attribute = 7   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z
	WarpSize               Attribute = 10  // CU_DEVICE_ATTRIBUTE_WARP_SIZE
	MaxRegistersPerBlock   Attribute = 12  // CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK
	Multiprocessors        Attribute = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	L2Size                 Attribute = 38  // CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE
	MaxThreadsPerSM        Attribute = 39  // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
	ComputeMajor           Attribute = 75  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	ComputeMinor           Attribute = 76  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	MaxSharedPerSM         Attribute = 81  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
	MaxRegistersPerSM      Attribute = 82  // CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR
	MaxSharedPerBlockOptIn Attribute = 97  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
	MaxBlocksPerSM         Attribute = 106 // CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR
	ReservedSharedPerBlock Attribute = 111 // CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK
)

// Arguments of SetAttribute and HostAlloc.
const (
	MaxDynamicShared = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
	MapToDevice      = 2 // CU_MEMHOSTALLOC_DEVICEMAP
)
