package opencl

// The constants of CL/cl.h and CL/cl_ext.h that are used, under their own names in
// camel case. A test compares each with the headers.

// Results of calls.
const (
	clSuccess                            status = 0
	clDeviceNotAvailable                 status = -2
	clCompilerNotAvailable               status = -3
	clMemObjectAllocationFailure         status = -4
	clOutOfResources                     status = -5
	clOutOfHostMemory                    status = -6
	clBuildProgramFailure                status = -11
	clExecStatusErrorForEventsInWaitList status = -14
	clInvalidValue                       status = -30
	clInvalidCommandQueue                status = -36
	clInvalidBinary                      status = -42
	clInvalidBuildOptions                status = -43
	clInvalidKernelName                  status = -46
	clInvalidArgSize                     status = -51
	clInvalidKernelArgs                  status = -52
	clInvalidWorkGroupSize               status = -54
	clInvalidWorkItemSize                status = -55
	clInvalidBufferSize                  status = -61
	clInvalidGlobalWorkSize              status = -63
)

var statusNames = map[status]string{
	clDeviceNotAvailable:                 "CL_DEVICE_NOT_AVAILABLE",
	clCompilerNotAvailable:               "CL_COMPILER_NOT_AVAILABLE",
	clMemObjectAllocationFailure:         "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	clOutOfResources:                     "CL_OUT_OF_RESOURCES",
	clOutOfHostMemory:                    "CL_OUT_OF_HOST_MEMORY",
	clBuildProgramFailure:                "CL_BUILD_PROGRAM_FAILURE",
	clExecStatusErrorForEventsInWaitList: "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	clInvalidValue:                       "CL_INVALID_VALUE",
	clInvalidCommandQueue:                "CL_INVALID_COMMAND_QUEUE",
	clInvalidBinary:                      "CL_INVALID_BINARY",
	clInvalidBuildOptions:                "CL_INVALID_BUILD_OPTIONS",
	clInvalidKernelName:                  "CL_INVALID_KERNEL_NAME",
	clInvalidArgSize:                     "CL_INVALID_ARG_SIZE",
	clInvalidKernelArgs:                  "CL_INVALID_KERNEL_ARGS",
	clInvalidWorkGroupSize:               "CL_INVALID_WORK_GROUP_SIZE",
	clInvalidWorkItemSize:                "CL_INVALID_WORK_ITEM_SIZE",
	clInvalidBufferSize:                  "CL_INVALID_BUFFER_SIZE",
	clInvalidGlobalWorkSize:              "CL_INVALID_GLOBAL_WORK_SIZE",
}

// Things to ask of an object.
const (
	clPlatformVersion = 0x0901
	clPlatformName    = 0x0902

	clDeviceType               = 0x1000
	clDeviceMaxComputeUnits    = 0x1002
	clDeviceMaxWorkGroupSize   = 0x1004
	clDeviceMaxWorkItemSizes   = 0x1005
	clDeviceMaxMemAllocSize    = 0x1010
	clDeviceGlobalMemCacheSize = 0x101E
	clDeviceLocalMemSize       = 0x1023
	clDeviceName               = 0x102B
	clDriverVersion            = 0x102D
	clDeviceExtensions         = 0x1030
	clDeviceUUIDKhr            = 0x106A

	clProgramBinarySizes = 0x1165
	clProgramBinaries    = 0x1166
	clProgramKernelNames = 0x1168
	clProgramBuildLog    = 0x1183

	clKernelNumArgs              = 0x1191
	clKernelArgAddressQualifier  = 0x1196
	clKernelArgTypeName          = 0x1198
	clKernelArgName              = 0x119A
	clKernelWorkGroupSize        = 0x11B0
	clKernelCompileWorkGroupSize = 0x11B1
	clKernelLocalMemSize         = 0x11B2

	clProfilingCommandStart = 0x1282
	clProfilingCommandEnd   = 0x1283
)

// Flags and enumerations.
const (
	clTrue = 1

	clDeviceTypeCPU = 1 << 1
	clDeviceTypeGPU = 1 << 2
	clDeviceTypeAll = 0xFFFFFFFF

	clQueueProfilingEnable   = 1 << 1
	clMemReadWrite           = 1 << 0
	clBufferCreateTypeRegion = 0x1220

	clKernelArgAddressLocal   = 0x119C
	clKernelArgAddressPrivate = 0x119E
)
