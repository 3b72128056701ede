package formats

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// header holds the members of a file that describe its entries.
type header map[string]jsontext.Value

func (h header) text(name string) string { return string(unquote(h[name])) }

// parseDocument tells the formats apart by their members, which may be in any order.
func parseDocument(content []byte) (*Recording, error) {
	c, known := newCollector(), header{}
	s := newScanner(content)
	var isCache, isT4, late bool
	err := s.members(func(name []byte) (err error) {
		switch key := string(name); {
		case key == "results" && !isCache && !isT4:
			isT4 = true
			return c.readResults(s)
		case key == "cache" && !isCache && !isT4:
			if isCache, late = true, known[keysMember] == nil || known[valuesMember] == nil; late {
				return s.SkipValue()
			}
			return c.readCache(s, known)
		default:
			known[key], err = s.value()
			return err
		}
	})
	if c.Unclosed = isCache && !late && s.cutShort(err); c.Unclosed {
		err = nil
	} else if err == nil {
		if _, err = s.ReadToken(); err == nil {
			err = errors.New("there is more after the end of the document")
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if err == nil && late {
		s = newScanner(content)
		err = s.members(func(name []byte) error {
			if string(name) != "cache" || c.columns != nil {
				return s.SkipValue()
			}
			return c.readCache(s, known)
		})
	}
	switch {
	case err != nil:
		return nil, s.locate(err)
	case isCache:
		c.Kernel, c.Device = known.text("kernel_name"), known.text("device_name")
		return c.finish(1)
	case isT4:
		unit, err := c.readMetadata(known["metadata"])
		if err != nil {
			return nil, err
		}
		return c.finish(unit)
	}
	return nil, errors.New(`it is neither a Kernel Tuner cache, with "cache", nor a T4 file, with "results"`)
}
