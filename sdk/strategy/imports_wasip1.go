package strategy

// The imports of ABI version 1. A string is passed as an address and a length.

//go:wasmimport tunerd random
func hostRandom() uint64

//go:wasmimport tunerd max_trials
func hostMaxTrials() int64

//go:wasmimport tunerd parallel
func hostParallel() int32

//go:wasmimport tunerd width
func hostWidth() int32

//go:wasmimport tunerd axis_count
func hostAxisCount() int32

//go:wasmimport tunerd axis_kind
func hostAxisKind(axis int32) int32

//go:wasmimport tunerd axis_slot
func hostAxisSlot(axis int32) int32

//go:wasmimport tunerd axis_size
func hostAxisSize(axis int32) int64

//go:wasmimport tunerd axis_name
//go:noescape
func hostAxisName(axis int32, out *byte, capacity int32) int32

//go:wasmimport tunerd value_number
func hostValueNumber(axis int32, index int64) float64

//go:wasmimport tunerd value_text
//go:noescape
func hostValueText(axis int32, index int64, out *byte, capacity int32) int32

//go:wasmimport tunerd size
func hostSize() float64

//go:wasmimport tunerd row_count
func hostRowCount() int32

//go:wasmimport tunerd rows
//go:noescape
func hostRows(first, count int32, out *int64) int32

//go:wasmimport tunerd row_index
//go:noescape
func hostRowIndex(point *int64) int32

//go:wasmimport tunerd valid
//go:noescape
func hostValid(point *int64) int32

//go:wasmimport tunerd neighbours
//go:noescape
func hostNeighbours(point *int64, most int32, out *int64) int32

//go:wasmimport tunerd sample
//go:noescape
func hostSample(out *int64) int32

//go:wasmimport tunerd first
//go:noescape
func hostFirst(out *int64) int32

//go:wasmimport tunerd next
//go:noescape
func hostNext(point, out *int64) int32

//go:wasmimport tunerd option_number
//go:noescape
func hostOptionNumber(name string, fallback float64) float64

//go:wasmimport tunerd option_text
//go:noescape
func hostOptionText(name string, out *byte, capacity int32) int32

//go:wasmimport tunerd reject_option
//go:noescape
func hostRejectOption(name, cause string)

//go:wasmimport tunerd hint_count
func hostHintCount() int32

//go:wasmimport tunerd hint_point
//go:noescape
func hostHintPoint(hint int32, out *int64)

//go:wasmimport tunerd hint_source
func hostHintSource(hint int32) int32

//go:wasmimport tunerd hint_loss
func hostHintLoss(hint int32) float64

//go:wasmimport tunerd propose
//go:noescape
func hostPropose(point *int64)

//go:wasmimport tunerd told_point
//go:noescape
func hostToldPoint(out *int64)

//go:wasmimport tunerd log
//go:noescape
func hostLog(message string)

//go:wasmimport tunerd fail
//go:noescape
func hostFail(message string)
