package record

import (
	"bytes"
	"compress/flate"
	"encoding/json"
)

// Encode returns the parameter's value. If room is short, it gives up what matters least first.
func (s Status) Encode() string {
	s.Format = Format
	if value := encode(s); len(value) <= MaxBytes {
		return value
	}
	s.Snapshot = Snapshot{}
	if value := encode(s); len(value) <= MaxBytes {
		return value
	}
	s.Active.Progress = Progress{}
	s.Pairing, s.Settings, s.Mismatch = Pairing{}, Settings{}, Mismatch{} // the top level only repeats these
	texts := []*string{&s.Attention, &s.Notice.Text, &s.Scaled.Problem, &s.GoodFault}
	names := []*string{(*string)(&s.GoodMismatch.Lacks), (*string)(&s.GoodMismatch.Changed), &s.GoodMismatch.Before}
	for _, r := range []*Release{&s.Release, &s.Next, &s.Active.Release, &s.Trial.Release, &s.Ended} {
		r.Set = Set{Key: r.Set.Key}
		texts, names = append(texts, r.texts()...), append(names, r.names()...)
	}
	const readable = 512
	for _, text := range texts {
		*text = Clip(*text, readable)
	}
	if value := encode(s); len(value) <= MaxBytes {
		return value
	}
	if value := fitBy(func() string { return encode(s.packed()) }, texts, names); len(value) <= MaxBytes {
		return value
	}
	s.Crashes, s.GoodRelease, s.GoodMismatch = nil, 0, Mismatch{} // no release depends on them
	s.Release = Release{Format: Format, ID: s.ID, State: s.State, Image: s.Image, Intent: s.Intent}
	return encode(s.packed())
}

// inner is the bulk of what only the controller and the CLI read. With released sidecars, its images alone can fill a status.
type inner struct {
	Next, Ended   Release `json:",omitzero"`
	Active, Trial Rollout `json:",omitzero"`
	StackID       string
}

// dictionary makes a repeat of the top level's images cost next to nothing.
func (s Status) dictionary() []byte { return []byte(s.Good + s.Image) }

func (s Status) packed() Status {
	var out bytes.Buffer
	w, _ := flate.NewWriterDict(&out, flate.DefaultCompression, s.dictionary()) // the level is valid, and a buffer takes any write
	_ = json.NewEncoder(w).Encode(inner{s.Next, s.Ended, s.Active, s.Trial, s.StackID})
	_ = w.Close()
	s.Next, s.Ended, s.Active, s.Trial, s.StackID, s.Packed = Release{}, Release{}, Rollout{}, Rollout{}, "", out.Bytes()
	return s
}

func (s *Status) unpack() error {
	if s.Packed == nil {
		return nil
	}
	var in inner
	err := json.NewDecoder(flate.NewReaderDict(bytes.NewReader(s.Packed), s.dictionary())).Decode(&in)
	s.Next, s.Ended, s.Active, s.Trial, s.StackID, s.Packed = in.Next, in.Ended, in.Active, in.Trial, in.StackID, nil
	return err
}
