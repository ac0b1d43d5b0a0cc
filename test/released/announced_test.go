package released

// announced holds the released lines that have changed on purpose, and what each has become.
// Each needs a line in CHANGELOG.md that tells users what to do.
var announced = map[string]string{
	"status, attention: exit = 0": "status, attention: exit = 1",
}
