// Package store passes sources, data and binaries between tunerd and its
// executors. A store is a folder in which each file is named by its digest.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"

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
func SumFile(path string) (core.Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return core.Digest(hex.EncodeToString(sum.Sum(nil))), err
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

// ErrWrongDigest says that content is not what its digest promised.
var ErrWrongDigest = errors.New("the content does not match its digest")

// Valid reports whether a digest has the form of one.
func Valid(digest core.Digest) bool {
	return len(digest) == 2*sha256.Size && strings.Trim(string(digest), "0123456789abcdef") == ""
}

// Checked returns a reader that ends in [ErrWrongDigest] unless the content has that digest.
func Checked(content io.Reader, digest core.Digest) io.Reader {
	return &checked{content, sha256.New(), digest}
}

type checked struct {
	content io.Reader
	sum     hash.Hash
	want    core.Digest
}

func (c *checked) Read(into []byte) (int, error) {
	n, err := c.content.Read(into)
	c.sum.Write(into[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(c.sum.Sum(nil)) != string(c.want) {
		err = ErrWrongDigest
	}
	return n, err
}

// Receive stores content, which must have the given digest.
func (s Store) Receive(digest core.Digest, content io.Reader) error {
	return s.write(digest, func(to io.Writer) error {
		_, err := io.Copy(to, Checked(content, digest))
		return err
	})
}

// Import stores a copy of a file, which must still have the given digest.
func (s Store) Import(path string, digest core.Digest) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err = s.Receive(digest, file); errors.Is(err, ErrWrongDigest) {
		return fmt.Errorf("%s changed while tunerd was starting; run it again", path)
	}
	return err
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
