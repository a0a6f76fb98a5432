package document

import (
	"bytes"
	"errors"
	"io"
)

// A window starts small for the many small files, and doubles up to maxChunk.
const (
	minChunk = 16 << 10
	maxChunk = 1 << 20
)

// window is the unread part of a stream that is in memory. It never overwrites
// what it has handed out, and never holds much more than one document's limit.
type window struct {
	src   io.Reader
	buf   []byte
	line  int // of buf[0]
	chunk int
	eof   bool
}

func (w *window) grow() error {
	if len(w.buf) > MaxSize+maxChunk/2 {
		return errTooLarge
	}
	w.chunk = min(max(4*w.chunk, minChunk), maxChunk)
	buf := make([]byte, min(len(w.buf)+max(w.chunk, len(w.buf)), MaxSize+maxChunk))
	n := copy(buf, w.buf)
	for n < len(buf) && !w.eof {
		read, err := w.src.Read(buf[n:])
		if w.eof = errors.Is(err, io.EOF); err != nil && !w.eof {
			return err
		}
		n += read
	}
	w.buf = buf[:n]
	return nil
}

// peek returns n bytes at offset, or fewer at the end of the stream.
func (w *window) peek(offset, n int) ([]byte, error) {
	for len(w.buf) < offset+n && !w.eof {
		if err := w.grow(); err != nil {
			return nil, err
		}
	}
	return w.buf[offset:min(offset+n, len(w.buf))], nil
}

// peekLine returns the line at offset, or only its start if it is long: a whole
// JSON stream may be one line.
func (w *window) peekLine(offset int) ([]byte, error) {
	head, err := w.peek(offset, 4096)
	if end := bytes.IndexByte(head, '\n'); end >= 0 {
		head = head[:end+1]
	}
	return head, err
}

// endOfLine returns the offset just past the line at offset.
func (w *window) endOfLine(offset int) (int, error) {
	for {
		end := len(w.buf)
		at := bytes.IndexByte(w.buf[offset:], '\n')
		if at >= 0 {
			end = offset + at + 1
		}
		if end > MaxSize {
			return 0, errTooLarge
		}
		if at >= 0 || w.eof {
			return end, nil
		}
		if err := w.grow(); err != nil {
			return 0, err
		}
	}
}

func (w *window) take(n int) []byte {
	taken := w.buf[:n:n]
	w.buf = w.buf[n:]
	w.line += bytes.Count(taken, newline)
	return taken
}
