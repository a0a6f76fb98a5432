package fbc

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

// Locator gives the location of the field at a path of keys and list indexes.
type Locator func(path ...string) diag.Pos

// Locate returns a Locator for doc that parses it when first asked. It keeps
// doc's text in memory, and with it whatever was read at the same time.
func Locate(doc document.Document) Locator {
	locator := sync.OnceValue(doc.Locator)
	return func(path ...string) diag.Pos {
		if len(path) == 0 {
			return doc.Pos
		}
		return locator()(path...)
	}
}

// Under returns the Locator for the value at prefix.
func (l Locator) Under(prefix ...string) Locator {
	return func(path ...string) diag.Pos { return l(slices.Concat(prefix, path)...) }
}

// File is what [Scan] made of one file.
type File[T any] struct {
	Name   string
	Values []T // one for each blob, in the file's order
	// Unreadable lists the documents that are not valid YAML or JSON, or exceed a limit.
	Unreadable []*diag.PosError
	// List is the location of a document that is a list of blobs, which opm refuses.
	List *diag.Pos
	// Layout says whether opm may cut the file differently; see [Layout.ReadByOPM].
	Layout Layout

	documents []*scanned[T]
}

type scanned[T any] struct {
	values []T
	list   *diag.Pos
	err    error
}

// Scan decodes the blobs of the named files on all processors, and keeps only
// what visit returns for each. It holds a few documents in memory at a time,
// however large the files are.
func Scan[T any](fsys fs.FS, names []string, visit func(*Blob) T) []File[T] {
	work := make(chan func(), 16*runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for do := range work {
				do()
			}
		})
	}
	files := make([]File[T], len(names))
	var budget document.Budget
	for i, name := range names {
		file := &files[i]
		file.Name = name
		err := split(fsys, name, &budget, &file.Layout, func(doc document.Document) {
			result := &scanned[T]{}
			file.documents = append(file.documents, result)
			work <- func() { result.fill(doc, visit) }
		})
		if err != nil {
			file.documents = append(file.documents, &scanned[T]{err: err})
		}
	}
	close(work)
	workers.Wait()
	for i := range files {
		files[i].gather()
	}
	return files
}

func split(fsys fs.FS, name string, budget *document.Budget, layout *Layout, each func(document.Document)) error {
	f, err := document.Open(fsys, name)
	if err != nil {
		return err
	}
	defer f.Close()
	counter := &lineCounter{r: f}
	reader := document.NewReader(name, budget.Count(counter))
	for {
		doc, err := reader.Next()
		if errors.Is(err, io.EOF) {
			layout.finish(counter.lines(), reader.Quirk())
			return nil
		}
		if err != nil {
			return err
		}
		layout.add(doc)
		each(doc)
	}
}

func (s *scanned[T]) fill(doc document.Document, visit func(*Blob) T) {
	data, err := DocumentJSON(doc)
	if err != nil {
		s.err = err
		return
	}
	var items []jsontext.Value
	if !bytes.HasPrefix(data, []byte("[{")) || json.Unmarshal(data, &items) != nil {
		blob := Decode(data, Locate(doc))
		if !doc.IsJSON || !blob.tidy {
			blob.Repeats = doc.Repeats()
		}
		if blob.Channel != nil {
			// Channels outlive the scan, and must not pin the reader's buffer.
			doc.Text = bytes.Clone(doc.Text)
			blob.Locate = Locate(doc)
		}
		s.values = []T{visit(blob)}
		return
	}
	s.list = &doc.Pos
	locate := Locate(doc)
	for i, item := range items {
		s.values = append(s.values, visit(Decode(item, locate.Under(strconv.Itoa(i)))))
	}
}

func (f *File[T]) gather() {
	for _, doc := range f.documents {
		f.Values = append(f.Values, doc.values...)
		if f.List == nil {
			f.List = doc.list
		}
		if located, ok := errors.AsType[*diag.PosError](doc.err); ok {
			f.Unreadable = append(f.Unreadable, located)
		} else if doc.err != nil {
			f.Unreadable = append(f.Unreadable, &diag.PosError{Pos: diag.Pos{File: f.Name}, Err: cause(doc.err)})
		}
	}
	f.documents = nil
}
