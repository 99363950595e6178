package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const bom = "\ufeff"

// Replace writes a file atomically and durably. It follows a symlink, keeps an
// existing file's mode, CRLF line ends, UTF-8 BOM and, where it can, owner, and
// creates a missing one with perm. text has LF line ends.
func Replace(path, text string, perm fs.FileMode) error {
	path, info, err := target(path)
	if err != nil {
		return err
	}
	if info != nil {
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if 2*bytes.Count(old, []byte("\r")) > bytes.Count(old, []byte("\n")) {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if bytes.HasPrefix(old, []byte(bom)) {
			text = bom + text
		}
		perm = info.Mode()
	}
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	if info != nil {
		keepOwner(temp, info)
	}
	_, err = temp.WriteString(text)
	if err = errors.Join(err, temp.Chmod(perm), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return syncFolder(filepath.Dir(path))
}

// Writable returns why Replace would not work or should not be tried, or nil.
// A file with no write permission bit is meant to stay as it is, even for root.
func Writable(path string) error {
	path, info, err := target(path)
	if err != nil {
		return err
	}
	if info != nil && info.Mode()&0o222 == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	if err := errors.Join(temp.Close(), os.Remove(temp.Name())); err != nil || info == nil {
		return err
	}
	// No rename replaces a mount point, and no hard link leaves one.
	if err := os.Link(path, temp.Name()); errors.Is(err, syscall.EXDEV) {
		return fmt.Errorf("%s is mounted by itself, so it cannot be replaced; mount its folder instead", path)
	}
	_ = os.Remove(temp.Name()) // absent where there are no hard links
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// target follows symlinks to a file, for which info is nil if it is missing.
func target(path string) (resolved string, info fs.FileInfo, err error) {
	if info, err = os.Stat(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	if info != nil && !info.Mode().IsRegular() {
		return "", nil, fmt.Errorf("%s is not a regular file", path)
	}
	// EvalSymlinks alone would fail on a link to a file that is yet to be made.
	folder, name := filepath.Split(path)
	if folder, err = filepath.EvalSymlinks(folder + "."); err != nil {
		return "", nil, err
	}
	path = filepath.Join(folder, name)
	if link, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(link) {
			link = folder + string(filepath.Separator) + link
		}
		return target(link)
	}
	return path, info, nil
}

func createBeside(path string) (*os.File, error) {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the folder of %s cannot be written to: %w", path, cause.Err)
	}
	return temp, err
}
