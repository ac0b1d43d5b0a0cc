package sandbox

import (
	"cmp"
	"maps"
	"strings"
	"time"
)

// An Invocation is one run of a function, for Options.Invoke.
type Invocation struct {
	Function string
	Env      map[string]string // the template's variables
	Caller   Caller            // the function's role, to pass to Config
	Payload  []byte
}

type function struct {
	name, arn, role, runtime string
	env                      map[string]string
	timeout                  time.Duration
	code                     []byte
	codeHash                 string
}

type functionProperties struct {
	Role, Runtime string
	Timeout       int
	Code          struct{ S3Bucket, S3Key string }
	Environment   struct{ Variables map[string]string }
}

var functionProvider = provider{
	nameProperty: "FunctionName",
	put: simple(func(r *region, res *resource, p functionProperties) error {
		f := &function{
			name: res.name, arn: r.arn("lambda", "function:"+res.name), role: p.Role, runtime: p.Runtime,
			env: p.Environment.Variables, timeout: time.Duration(cmp.Or(p.Timeout, 3)) * time.Second,
			code: r.buckets[p.Code.S3Bucket][p.Code.S3Key],
		}
		if f.code == nil && p.Code.S3Key != "" && r.wake != nil {
			return invalid("Error occurred while GetObject. S3 Error Code: NoSuchKey. S3 Error Message: The specified key does not exist.")
		}
		if size := len(mustJSON(f.env)); size > 4096 {
			return invalid("Lambda was unable to configure your environment variables because the environment variables you have provided exceeded the 4KB limit. Measured size: %d bytes", size)
		}
		f.codeHash = hash(f.code)
		r.functions[f.arn] = f
		res.identify(f.name, f.arn)
		return nil
	}),
	remove: forget(func(r *region, res *resource) { delete(r.functions, res.arn) }),
}

func (r *region) functionARN(nameOrARN string) string {
	if strings.HasPrefix(nameOrARN, "arn:") {
		return nameOrARN
	}
	return r.arn("lambda", "function:"+nameOrARN)
}

// canRun is false for managed runtimes, such as that of the CDK's own Node.js helpers.
func (s *Sandbox) canRun(f *function) bool {
	return s.run != nil && f != nil && strings.HasPrefix(f.runtime, "provided")
}

func (r *region) invoke(f *function, payload []byte, done func([]byte, error)) {
	caller := session(f.role, f.name)
	caller.Region = r.regionName
	r.run(*f, Invocation{Function: f.name, Env: maps.Clone(f.env), Caller: caller, Payload: payload}, func(result []byte, err error) {
		if err != nil {
			r.logf("function %s failed: %v", f.name, err)
		}
		done(result, err)
	})
}

// invokeAsync tries three times, a minute and then two apart, before it calls gaveUp.
func (r *region) invokeAsync(arn string, payload []byte, gaveUp func(error)) {
	var try func(attempt time.Duration)
	try = func(attempt time.Duration) {
		if !r.canRun(r.functions[arn]) {
			return
		}
		r.invoke(r.functions[arn], payload, func(_ []byte, err error) {
			switch {
			case err != nil && attempt < 3:
				r.after(attempt*time.Minute, func() { try(attempt + 1) })
			case err != nil:
				gaveUp(err)
			}
		})
	}
	try(1)
}

// runInProcess calls invoke from Advance, with the mutex released.
func (s *Sandbox) runInProcess(invoke func(Invocation) ([]byte, error)) func(function, Invocation, func([]byte, error)) {
	unlocked := func(in Invocation) ([]byte, error) {
		s.mu.Unlock()
		defer s.mu.Lock()
		return invoke(in)
	}
	return func(_ function, in Invocation, done func([]byte, error)) {
		s.after(deliveryTime, func() { done(unlocked(in)) })
	}
}

type permission struct{ FunctionName, Principal, SourceArn string }

var permissionProvider = provider{
	immutable: true, untagged: true,
	put: simple(func(r *region, res *resource, p permission) error {
		p.FunctionName = r.functionARN(p.FunctionName)
		r.permissions[res.name] = p
		res.identify(res.name, "")
		return nil
	}),
	remove: forget(func(r *region, res *resource) { delete(r.permissions, res.name) }),
}

func (r *region) mayInvoke(functionARN, principal, sourceARN string) bool {
	for _, p := range r.permissions {
		if p.FunctionName == functionARN && p.Principal == principal && (p.SourceArn == "" || p.SourceArn == sourceARN) {
			return true
		}
	}
	return false
}
