package cli

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func TestSecretIsStoredWithoutAByteOrderMark(t *testing.T) {
	w := operating(t)
	wide := func(order unicode.Endianness, text string) string {
		return rig.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))(t)
	}
	longest := strings.Repeat("hunter78", 8192)
	for _, c := range []struct{ piped, want string }{
		{"\uFEFFhunter1\r\n", "hunter1"},
		{"\uFEFF\uFEFFhunter2", "hunter2"},
		{wide(unicode.LittleEndian, "hunter3é🔑\r\n"), "hunter3é🔑"},
		{wide(unicode.BigEndian, "hunter\n4\n"), "hunter\n4"},
		{wide(unicode.LittleEndian, longest+"\r\n"), longest},
	} {
		w.set(0, c.piped, "web shop/token")
		rig.Equal(t, w.secretValue("shop/token"), c.want)
	}
	for _, c := range []struct{ piped, want string }{
		{"\uFEFF\r\n", says.ValueEmpty},
		{"\xff\xfe\x01\xd8hunter", says.ValueNotText}, // bytes that only start as UTF-16 does
		{wide(unicode.LittleEndian, "hunter")[2:], says.ValueNotText},
		{wide(unicode.LittleEndian, longest+"9"), says.ValueTooLong},
	} {
		rig.Contains(t, w.set(2, c.piped, "web shop/token"), c.want)
	}
}

func TestValueOnTheCommandLineIsNotEchoed(t *testing.T) {
	w := operating(t)
	for line, want := range map[string]string{
		"set web DB_URL -xhunter":         says.ValueGoesOnStdin,
		"set web DB_URL -hunter":          says.ValueGoesOnStdin,
		"set web DB_URL --hunter":         says.ValueGoesOnStdin,
		"set web DB_URL ---hunter":        says.ValueGoesOnStdin,
		"set web DB_URL --value=hunter":   says.ValueGoesOnStdin,
		"set web DB_URL --restart=hunter": "--restart",
		"set web DB_URL --timeout hunter": "--timeout",
		"set web DB_URL --restrat=hunter": "did you mean --restart?",
		"set web DB_URL -- -hunter":       says.ValueGoesOnStdin,
		"set hunter DB_URL":               "Services here: web",
		"set DB_URL=hunter web":           "Services here: web",
		"set web/+hunter DB_URL":          "Services here: web",
		"set hunter/mail DB_URL":          "Services here: web",
		"--hunter=2 set web DB_URL":       says.ValueGoesOnStdin,
	} {
		said := w.holdfast(2, "secret "+strings.Replace(line, "set", "set --env dev", 1)).Output()
		rig.Contains(t, said, want)
		rig.Lacks(t, said, "unter")
	}
	rig.Lacks(t, w.holdfast(2, "secret hunter").Output(), "hunter")
	rig.Contains(t, w.holdfast(2, "secret set web DB_URL --env").Stderr, "--env needs a value")
}
