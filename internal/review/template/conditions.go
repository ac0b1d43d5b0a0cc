package template

import "slices"

// implies reports whether the first condition can hold only when the second does.
func (t Template) implies(condition, implied string) bool {
	return slices.Contains(t.consequences(condition), implied)
}

// excludes reports whether two conditions cannot both hold.
func (t Template) excludes(condition, other string) bool {
	denies := func(a, b string) bool {
		return slices.ContainsFunc(t.consequences(a), func(c string) bool {
			definition := t.Get("Conditions", c)
			return slices.ContainsFunc(append([]*Value{definition}, definition.Get("Fn::And").All()...), func(term *Value) bool {
				denied := term.Get("Fn::Not").At(0)
				return denied != nil && (denied.Get("Condition").String() == b || denied.Compact() == t.Get("Conditions", b).Compact())
			})
		})
	}
	return denies(condition, other) || denies(other, condition)
}

// consequences returns a condition and those that hold whenever it does.
func (t Template) consequences(condition string) []string {
	const most = 50
	found := []string{condition}
	for i := 0; i < len(found) && i < most; i++ {
		for _, term := range t.Get("Conditions", found[i], "Fn::And").All() {
			if name := term.Get("Condition").String(); name != "" && len(found) < most && !slices.Contains(found, name) {
				found = append(found, name)
			}
		}
	}
	return found
}
