// Package store passes sources, data and binaries between tunerd and its
// executors. A store is a folder in which each file is named by its digest.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tunerd/tunerd/core"
)

// Variable is the environment variable that gives an executor its store.
const Variable = "TUNERD_STORE"

// Store is the path of a store's folder.
type Store string

// FromEnvironment returns the store of the executor that calls it.
func FromEnvironment() Store { return Store(os.Getenv(Variable)) }

// Sum returns the digest of content.
func Sum(content []byte) core.Digest {
	sum := sha256.Sum256(content)
	return core.Digest(hex.EncodeToString(sum[:]))
}

// SumFile returns the digest of a file.
func SumFile(path string) (core.Digest, error) { return copySumming(io.Discard, path) }

func copySumming(to io.Writer, path string) (core.Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(hash, to), file)
	return core.Digest(hex.EncodeToString(hash.Sum(nil))), err
}

// Path returns where the file with that digest lies. It must not be written.
func (s Store) Path(digest core.Digest) string {
	return filepath.Join(string(s), filepath.Base(string(digest)))
}

// Put stores content.
func (s Store) Put(content []byte) (core.Digest, error) {
	digest := Sum(content)
	return digest, s.write(digest, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
}

// Import stores a copy of a file, which must still have the given digest.
func (s Store) Import(path string, digest core.Digest) error {
	return s.write(digest, func(to io.Writer) error {
		found, err := copySumming(to, path)
		if err == nil && found != digest {
			return fmt.Errorf("%s changed while tunerd was starting; run it again", path)
		}
		return err
	})
}

func (s Store) write(digest core.Digest, fill func(io.Writer) error) error {
	file, err := os.CreateTemp(string(s), "partial-")
	if err != nil {
		return err
	}
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), s.Path(digest))
}
