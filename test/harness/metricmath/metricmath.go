// Package metricmath evaluates the CloudWatch metric math of a template's alarms and
// scaling policies, by the rules that AWS documents for missing data points.
package metricmath

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// A Series has a value for each period, oldest first. NaN stands for no data point.
type Series []float64

// Parse reads a series such as "3 0 - 7", in which - is a period with no data point.
func Parse(t rig.T, text string) (s Series) {
	t.Helper()
	for word := range strings.FieldsSeq(text) {
		if word == "-" {
			word = "NaN"
		}
		s = append(s, rig.Must(strconv.ParseFloat(word, 64))(t))
	}
	return s
}

func (s Series) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.4g", []float64(s)), "[]"), "NaN", "-")
}

// Metrics holds series of one length, as text, by metric name. One that is left out has no data.
type Metrics map[string]string

// Evaluate returns the series that a template's list of metric queries gives.
func Evaluate(t rig.T, queries *template.Value, metrics Metrics) Series {
	t.Helper()
	e := evaluator{t: t, queries: queries.All(), metrics: metrics}
	for _, text := range metrics {
		e.periods = len(strings.Fields(text))
	}
	i := slices.IndexFunc(e.queries, func(q *template.Value) bool { return q.Get("ReturnData").String() != "false" })
	return e.query(e.queries[i])
}

// Fires reports whether an alarm that treats missing data as good is in ALARM after the newest period.
// CloudWatch also looks a little further back in place of missing points, so it can only fire sooner than this.
func Fires(t rig.T, alarm *template.Value, metrics Metrics) bool {
	t.Helper()
	rig.Equal(t, alarm.Get("ComparisonOperator").String()+" "+alarm.Get("TreatMissingData").String(), "GreaterThanOrEqualToThreshold notBreaching")
	number := func(name string) float64 { return rig.Must(strconv.ParseFloat(alarm.Get(name).String(), 64))(t) }
	periods := int(number("EvaluationPeriods"))
	wanted := periods
	if alarm.Get("DatapointsToAlarm") != nil {
		wanted = int(number("DatapointsToAlarm"))
	}
	s := Evaluate(t, alarm.Get("Metrics"), metrics)
	for _, value := range s[max(0, len(s)-periods):] {
		if value >= number("Threshold") {
			wanted--
		}
	}
	return wanted <= 0
}

type evaluator struct {
	t       rig.T
	queries []*template.Value
	metrics Metrics
	periods int
}

var missing = math.NaN()

func (e evaluator) query(q *template.Value) Series {
	if text := q.Get("Expression").String(); text != "" { // which is Go's syntax, but for two words
		return e.expression(rig.Must(parser.ParseExpr(strings.NewReplacer(" AND ", " && ", " OR ", " || ").Replace(text)))(e.t))
	}
	if text, ok := e.metrics[q.Get("MetricStat", "Metric", "MetricName").String()]; ok {
		return Parse(e.t, text)
	}
	return e.constant(missing)
}

func (e evaluator) constant(value float64) Series { return slices.Repeat(Series{value}, e.periods) }

func (e evaluator) expression(node ast.Expr) Series {
	switch node := node.(type) {
	case *ast.ParenExpr:
		return e.expression(node.X)
	case *ast.BasicLit:
		return e.constant(Parse(e.t, node.Value)[0])
	case *ast.Ident:
		if i := slices.IndexFunc(e.queries, func(q *template.Value) bool { return q.Get("Id").String() == node.Name }); i >= 0 {
			return e.query(e.queries[i])
		}
	case *ast.BinaryExpr:
		return e.binary(node)
	case *ast.CallExpr:
		switch types.ExprString(node.Fun) {
		case "IF":
			return e.choose(node.Args)
		case "FILL":
			return e.fill(node.Args[0], node.Args[1])
		}
	}
	e.t.Fatalf("cannot evaluate %s", types.ExprString(node))
	return nil
}

// binary gives a point wherever a series has one, and reads a missing value beside it as 0. A scalar makes no point.
func (e evaluator) binary(node *ast.BinaryExpr) Series {
	left, right, result := e.expression(node.X), e.expression(node.Y), e.constant(missing)
	_, leftScalar := node.X.(*ast.BasicLit)
	_, rightScalar := node.Y.(*ast.BasicLit)
	for i := range result {
		if !leftScalar && !math.IsNaN(left[i]) || !rightScalar && !math.IsNaN(right[i]) {
			result[i] = e.apply(node.Op, orZero(left[i]), orZero(right[i]))
		}
	}
	return result
}

func (e evaluator) apply(operator token.Token, a, b float64) float64 {
	switch operator {
	case token.ADD:
		return a + b
	case token.SUB:
		return a - b
	case token.MUL:
		return a * b
	case token.QUO:
		if b == 0 {
			return missing
		}
		return a / b
	}
	holds, known := map[token.Token]bool{
		token.GTR: a > b, token.GEQ: a >= b, token.LSS: a < b, token.LEQ: a <= b, token.EQL: a == b, token.NEQ: a != b,
		token.LAND: a != 0 && b != 0, token.LOR: a != 0 || b != 0,
	}[operator]
	if !known {
		e.t.Fatalf("cannot evaluate %s", operator)
	}
	if holds {
		return 1
	}
	return 0
}

// choose is IF. A missing value counts as 0 in the true branch, and drops the point in the false one.
func (e evaluator) choose(args []ast.Expr) Series {
	result, whenTrue, whenFalse := e.expression(args[0]), e.expression(args[1]), e.constant(missing)
	if len(args) > 2 {
		whenFalse = e.expression(args[2])
	}
	for i, condition := range result {
		if condition == 0 {
			result[i] = whenFalse[i]
		} else if !math.IsNaN(condition) {
			result[i] = orZero(whenTrue[i])
		}
	}
	return result
}

// fill cannot tell a point that is late from one that will never come.
func (e evaluator) fill(series, filler ast.Expr) Series {
	result := e.expression(series)
	for i, value := range result {
		switch {
		case !math.IsNaN(value):
		case types.ExprString(filler) != "REPEAT":
			result[i] = e.expression(filler)[i]
		case i > 0:
			result[i] = result[i-1]
		}
	}
	return result
}

func orZero(value float64) float64 {
	if math.IsNaN(value) {
		return 0
	}
	return value
}
