package codec_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestDecodeSharesAnUnchangedDefinition(t *testing.T) {
	first := mt.ColliderWith(t)
	if mt.Reloaded(t, mt.Edited(t, first, mt.LearnRows(first, 1, mt.Cab(0, 0, 0))), first).Spec != first.Spec {
		t.Error("the definition was compiled again")
	}
	if mt.Reloaded(t, mt.Edited(t, first, mt.AppendState(first, 0)), first).Network.Arity(0) != 3 {
		t.Error("the old definition was kept")
	}
}

func TestEqualDefinitionsAreCompiledOnce(t *testing.T) {
	var loader codec.Loader
	first := mt.ColliderWith(t)
	var specs []*model.Spec
	for _, m := range []*model.Model{first, mt.ColliderWith(t, mt.Cab(0, 0, 0)),
		mt.Edited(t, first, mt.AppendState(first, 0))} {
		data, _ := codec.Encode(m)
		loaded, err := loader.Decode(data, "m", 1, nil)
		if err != nil {
			t.Fatal(err)
		}
		specs = append(specs, loaded.Spec)
	}
	if specs[0] != specs[1] || specs[0] == specs[2] {
		t.Errorf("the specs are %v; want the first two alone to be shared", specs)
	}
}

func TestDamagedBytesNeverPanic(t *testing.T) {
	m := mt.RestoredFrom(t, firstFormatBackup(t))
	whole, _ := codec.Encode(m)
	readers := map[string]func([]byte) (*model.Model, error){
		string(whole): func(data []byte) (*model.Model, error) { return new(codec.Loader).Decode(data, "m", 1, nil) },
	}
	for _, e := range []edit.Edit{mt.LearnRows(m, 0.3, mt.Cab(0, 1, 2), mt.Cab(mt.Gap, 1, 1)), mt.FirstStateFit(m),
		mt.AppendState(m, 0),
		edit.Retract(m, mt.ColliderBatch(m, mt.Cab(1, 1, 2), mt.Cab(0, mt.Gap, mt.Gap)), true)} {
		change, _ := e(m)
		data, _ := codec.AppendChange(nil, change, m.Network)
		readers[string(data)] = func(data []byte) (*model.Model, error) { return codec.Replay(m, data) }
	}
	for text, read := range readers {
		data := []byte(text)
		if _, err := read(append([]byte{99}, data[1:]...)); err == nil || !strings.Contains(err.Error(), "newer bayesd") {
			t.Errorf("an unknown tag gave %v", err)
		}
		for at := 1; at < len(data); at++ {
			if _, err := read(data[:at]); err == nil {
				t.Errorf("%d of the %d bytes with tag %d were accepted", at, len(data), data[0])
			}
			for _, flip := range []byte{1, 0x40, 0xFF} {
				damaged := slices.Clone(data)
				damaged[at] ^= flip
				if got, err := read(damaged); err == nil {
					codec.Backup(got)
				}
			}
		}
	}
}

func TestKeptSequencesKeepTheirStoredForm(t *testing.T) {
	const stored = "\x0b\x02\x01" + "\x02" + "\x02\x02\x00\x01" + "\x04\x03\x00\x02\x01" + "\x00"
	var want model.Rows
	want.Append([]model.State{model.Missing, 0}, 1)
	want.Append([]model.State{model.Missing, 1, 0}, 3)
	kept, err := codec.ReplayKept(model.RowSet{}, []byte(stored))
	testkit.Must(t, err)
	if !reflect.DeepEqual(kept.Rows(), want) || string(codec.EncodeKept(kept)) != stored {
		t.Errorf("got %v, stored as %q", kept.Rows(), codec.EncodeKept(kept))
	}
}
