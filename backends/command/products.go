package command

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// pack stores all that a build has added to a folder or changed in it, as a tar file. It
// holds no times or owners, so builds with the same outcome have the same digest.
func pack(f *folder, into store.Store) (core.Digest, error) {
	file, err := os.CreateTemp("", "products")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	archive := tar.NewWriter(file)
	err = f.walk(func(path string, d fs.DirEntry, intact bool) error {
		if intact {
			return nil
		}
		return addProduct(archive, path, filepath.Join(f.root, path), d)
	})
	if err = errors.Join(err, archive.Close(), file.Close()); err != nil {
		return "", err
	}
	digest, err := store.SumFile(file.Name())
	if err != nil {
		return "", err
	}
	return digest, into.Import(file.Name(), digest)
}

func addProduct(archive *tar.Writer, name, path string, d fs.DirEntry) error {
	info, err := d.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm())}
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(path); err != nil {
			return err
		}
		return archive.WriteHeader(header)
	case 0:
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		header.Size = info.Size()
		if err = archive.WriteHeader(header); err == nil {
			_, err = io.Copy(archive, file)
		}
		return err
	}
	return nil // a socket or a pipe means nothing to another process
}

// addProducts adds a packed build to a layout, without unpacking it.
func (l layout) addProducts(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !filepath.IsLocal(header.Name):
			return fmt.Errorf("a stored build holds %q, which is outside its folder", header.Name)
		}
		e := entry{mode: header.FileInfo().Mode(), modified: productTime, text: header.Linkname}
		if e.mode.IsDir() {
			e = folderEntry
		} else if e.mode.IsRegular() {
			e.file, e.size = path, header.Size
			if e.offset, err = file.Seek(0, io.SeekCurrent); err != nil {
				return err
			}
		}
		l.add(filepath.Clean(header.Name), e)
	}
}
