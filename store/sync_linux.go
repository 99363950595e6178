package store

import (
	"os"
	"syscall"
)

// syncData leaves out the file's times, which would cost a second write to the disk.
func syncData(file *os.File) error {
	for {
		if err := syscall.Fdatasync(int(file.Fd())); err != syscall.EINTR {
			return err
		}
	}
}
