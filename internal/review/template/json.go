package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/holdfast/holdfast/internal/text/textfile"
)

// ParseJSON reads a JSON document, keeping key order and line numbers. A null is an absent value.
func ParseJSON(text []byte) (*Value, *textfile.SyntaxError) {
	if fault := textfile.CheckUTF8(text); fault != nil { // the decoder would replace such bytes without a word
		return nil, fault
	}
	r := &jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	r.decoder.UseNumber()
	v, err := r.value(0)
	if err == nil {
		if _, end := r.next(); !errors.Is(end, io.EOF) {
			err = errors.New("more text follows the document; keep one document in the file")
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the text ends early; look for a missing } or ]")
	}
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		err = fmt.Errorf("%w; JSON takes no comments, no comma before } or ], and only double quotes", err)
	}
	if err != nil {
		return nil, &textfile.SyntaxError{Line: r.line, Column: 1, Message: "not valid JSON: " + err.Error()}
	}
	return v, nil
}

type jsonReader struct {
	text    []byte
	decoder *json.Decoder
	offset  int64
	line    int
}

func (r *jsonReader) next() (json.Token, error) {
	token, err := r.decoder.Token()
	offset := r.decoder.InputOffset()
	r.line += bytes.Count(r.text[r.offset:offset], []byte("\n"))
	r.offset = offset
	return token, err
}

func (r *jsonReader) value(depth int) (*Value, error) {
	if depth > textfile.MaxDepth {
		return nil, fmt.Errorf("values nest more than %d deep", textfile.MaxDepth)
	}
	token, err := r.next()
	if err != nil || token == nil {
		return nil, err
	}
	v := &Value{Line: r.line}
	switch token {
	case json.Delim('['):
		v.Kind = List
	case json.Delim('{'):
		v.Kind = Map
	default:
		v.Text = fmt.Sprint(token)
		return v, nil
	}
	lines := map[string]int{}
	for r.decoder.More() {
		key := ""
		if v.Kind == Map {
			if token, err = r.next(); err != nil {
				return nil, err
			}
			if key = fmt.Sprint(token); lines[key] > 0 {
				return nil, fmt.Errorf("%q is already set on line %d; keep one of the two", key, lines[key])
			}
			lines[key] = r.line
		}
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if child == nil {
			continue
		}
		if v.Kind == Map {
			child.Key, child.Line = key, lines[key]
		}
		v.Children = append(v.Children, child)
	}
	_, err = r.next()
	return v, err
}
