// Package formats reads and writes the files of other autotuners.
package formats

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// maxBytes bounds a file, and also what it decompresses to.
const maxBytes = 1 << 30

var errTooLarge = errors.New("a recording may be at most 1 GiB, also when decompressed")

// TimeMetric is the metric that every entry that ran has, in milliseconds.
const TimeMetric = "time"

// Recording is the results of a search, from a Kernel Tuner cache or a T4 file.
type Recording struct {
	// Kernel and Device are empty if the file does not say.
	Kernel, Device string
	// Params are lists of values. A value that is a list in the file is a string here.
	Params []space.Param
	// Entries holds at least one, and each configuration once: the file's last word on it.
	Entries []Entry
	// Metrics names all that entries have beyond time, each made an identifier.
	Metrics []string
	// Digest is of the decompressed content.
	Digest core.Digest
	// Unclosed is set for the cache of an interrupted run.
	Unclosed bool
}

// Entry is one configuration's result.
type Entry struct {
	// Point holds an index into each parameter's values.
	Point space.Point
	// Failure is nil if it ran. Metrics is nil if it did not.
	Failure *core.Failure
	Metrics core.Sample
	// CompileMS is what building cost, and RunMS what checking and timing it did, if the file says.
	CompileMS, RunMS float64
}

// Read reads a recording, which may be gzipped. Its errors name the file and the place.
func Read(path string) (*Recording, error) {
	content, err := readFile(path)
	var recording *Recording
	if err == nil {
		recording, err = Parse(content)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return recording, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return readAll(file, info.Size())
}

// readAll takes the size that is expected, to spare copies.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size > maxBytes {
		return nil, errTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := content.ReadFrom(io.LimitReader(r, maxBytes+1))
	if content.Len() > maxBytes {
		return nil, errTooLarge
	}
	return content.Bytes(), err
}

func decompress(packed []byte) (content []byte, err error) {
	source := bytes.NewReader(packed)
	defer func() {
		if err != nil && !errors.Is(err, errTooLarge) {
			err = fmt.Errorf("the gzip data is damaged at or before byte %d: %w", len(packed)-source.Len(), err)
		}
	}()
	r, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	// The last four bytes hold the size, unless the file was cut or has several members.
	// Memory is given on their word if the size is ordinary, and otherwise once it is measured.
	const usualRatio = 16
	var size int64
	if claimed := int64(binary.LittleEndian.Uint32(packed[len(packed)-4:])); claimed <= min(usualRatio*int64(len(packed)), maxBytes) {
		content, err = readAll(io.LimitReader(r, claimed+1), claimed)
		if size = int64(len(content)); err != nil || size <= claimed {
			return content, err
		}
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(r, maxBytes+1-size))
	if err != nil {
		return nil, err
	}
	source.Reset(packed)
	if err := r.Reset(source); err != nil {
		return nil, err
	}
	return readAll(r, size+rest)
}

// Parse reads a recording from a file's content.
func Parse(content []byte) (recording *Recording, err error) {
	if bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		if content, err = decompress(content); err != nil {
			return nil, err
		}
	}
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		return nil, errors.New("the file is in UTF-16; save it as UTF-8")
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))

	var sum [sha256.Size]byte
	var summing sync.WaitGroup
	summing.Go(func() { sum = sha256.Sum256(content) })
	recording, err = parseDocument(withoutNaN(content))
	if summing.Wait(); err != nil {
		return nil, err
	}
	recording.Digest = core.Digest(hex.EncodeToString(sum[:]))
	return recording, nil
}
