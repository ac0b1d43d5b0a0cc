package prune

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/rollback"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

const host = "111111111111.dkr.ecr.us-east-1.amazonaws.com/"

func digestFor(name string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(name))) }

func signatureTag(digest string) string { return strings.Replace(digest, ":", "-", 1) + ".sig" }

// A build is what one push left in a repository. Whoever needs it needs all of its manifests.
type build struct {
	repository, tag string
	manifests       []Image // its own comes first
}

func (b build) digest() string { return b.manifests[0].Digest }
func (b build) pinned() string { return host + b.repository + "@" + b.digest() }
func (b build) tagged() string { return host + b.repository + ":" + b.tag }

// A scene is a random World, and the builds that were put to use in it.
type scene struct {
	*rapid.T
	World
	builds, needed []build
}

func (s *scene) flip(label string) bool { return rapid.Bool().Draw(s.T, label) }

// push adds a build. Repositories share tags, and some hold copies with the same digest. Indexes share children.
func (s *scene) push(repository *Repository, number int) {
	b := build{repository: repository.Name, tag: fmt.Sprint("v", number)}
	content, at := b.tag, now.Add(time.Duration(number-100)*time.Hour)
	if s.flip("its own content") {
		content += repository.Name
	}
	own := Image{Digest: digestFor(content), Tags: []string{b.tag}, PushedAt: at}
	var parts []Image
	for _, cpu := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{content + "amd64", content + "arm64", "unchanged"}), 0, 3, rapid.ID).Draw(s.T, "children") {
		own.Children, parts = append(own.Children, digestFor(cpu)), append(parts, Image{Digest: digestFor(cpu), PushedAt: at})
	}
	b.manifests = append([]Image{own}, parts...)
	for range rapid.IntRange(0, 3).Draw(s.T, "attachments") { // to the image, a child, or one another
		subject := rapid.SampledFrom(b.manifests).Draw(s.T, "subject").Digest
		attached := Image{Digest: digestFor("referrer" + subject), Subject: subject, PushedAt: now.Add(-pushTime)}
		if s.flip("by tag") {
			attached = Image{Digest: digestFor("signature" + subject), Tags: []string{signatureTag(subject)}, PushedAt: now.Add(-pushTime)}
		}
		b.manifests = append(b.manifests, attached)
	}
	for _, m := range b.manifests {
		if !slices.ContainsFunc(repository.Images, func(i Image) bool { return i.Digest == m.Digest }) {
			repository.Images = append(repository.Images, m)
		}
	}
	s.builds = append(s.builds, b)
}

func (s *scene) pick(repositories ...string) build {
	from := slices.DeleteFunc(slices.Clone(s.builds), func(b build) bool { return !slices.Contains(repositories, b.repository) })
	return from[rapid.IntRange(0, len(from)-1).Draw(s.T, "build")]
}

func (s *scene) use(repositories ...string) build {
	s.needed = append(s.needed, s.pick(repositories...))
	return s.needed[len(s.needed)-1]
}

func (s *scene) request(repository, former string) string {
	if s.flip("a rollback") {
		return record.Request{Image: s.use(repository, former).pinned(), Intent: record.Rollback}.Encode()
	}
	b := s.use(repository)
	forms := []string{b.tag, " " + b.tag + "\n", b.digest(), "@" + b.digest(), "other@" + b.digest(), b.tagged(), b.pinned(), record.Request{Image: b.tag, Note: "n"}.Encode()}
	return rapid.SampledFrom(forms).Draw(s.T, "request")
}

// service fills each place that can name an image, or leaves it empty, so that no place is covered by another.
func (s *scene) service(env string, names []string) Service {
	repository, former := rapid.SampledFrom(names).Draw(s.T, "repository"), rapid.SampledFrom(names).Draw(s.T, "formerly")
	var v Service
	v.Service = record.Environment{App: "shop", Name: env}.Service("api")
	if s.flip("has a stack") {
		v.Spec = &record.Spec{Repository: record.Repository{URI: host + repository}, Formerly: []record.Repository{{URI: host + former}}}
	}
	for _, fill := range []func(){
		func() { v.Admitted.Value = s.use(repository, former).pinned() },
		func() { v.Admitted.Value += " " + s.use(repository).tagged() },
		func() { v.Status.Good = s.use(repository, former).pinned() },
		func() { v.Status.Next.Image = s.use(repository).pinned() },
		func() { v.Status.Active.Image = s.use(repository).pinned() },
		func() { v.Desired.Value = s.request(repository, former) },
		func() {
			v.Unchecked = append(v.Unchecked, s.request(repository, former), s.request(repository, former))
		},
		func() { v.Deployed = append(v.Deployed, s.use(names...).tagged()) },
		func() {
			v.Deployed = append(v.Deployed, strings.Replace(s.use(names...).pinned(), "us-east-1", "eu-west-1", 1))
		},
		func() {
			b := s.use(names...)
			v.Deployed = append(v.Deployed, `{"Image":{"Fn::Join":["",[{"Ref":"AWS::URLSuffix"},"/`+b.repository+":"+b.tag+`"]]}}`)
		},
		func() { v.Configured = append(v.Configured, s.use(names...).tagged()) },
	} {
		if rapid.IntRange(0, 3).Draw(s.T, "filled") == 3 {
			fill()
		}
	}
	v.Past = s.history(v.Status, repository, former)
	return v
}

// history asks the rollback's own code where it can go. A promotion can take the same digests, from any repository with a copy.
func (s *scene) history(status record.Status, repositories ...string) (past []record.Release) {
	for i := range rapid.IntRange(0, 5).Draw(s.T, "releases") {
		past = append(past, record.Release{
			ID: record.NewID(int64(i+1), now), Image: s.pick(repositories...).pinned(), Unproven: s.flip("unproven"),
			State:  rapid.SampledFrom([]record.State{record.Succeeded, record.Failed, record.Rejected, record.Superseded}).Draw(s.T, "state"),
			Intent: rapid.SampledFrom([]record.Intent{"", record.Rollback, record.Deploy, record.Adoption, record.Cancel}).Draw(s.T, "intent"),
		})
	}
	past = record.Proven{}.Merge(past)
	reach := func(request record.Request, err error) {
		for _, b := range s.builds {
			if err == nil && strings.HasSuffix(request.Image, b.digest()) {
				s.needed = append(s.needed, b)
			}
		}
	}
	reach(rollback.Previous(status, record.Release{}, past))
	for _, r := range past {
		reach(rollback.To(r.Version, status, past))
	}
	return past
}

func newScene(t *rapid.T) *scene {
	names := []string{"shop/api", "api", "shop/api-old"}
	s := &scene{T: t, World: World{Now: now}}
	for _, name := range names {
		repository := Repository{Name: name, URI: host + name}
		for number := range rapid.IntRange(1, 12).Draw(t, "builds") {
			s.push(&repository, number)
		}
		s.Repositories = append(s.Repositories, repository)
	}
	for _, env := range []string{"dev", "prod"}[:rapid.IntRange(0, 2).Draw(t, "environments")] {
		s.Services = append(s.Services, s.service(env, names))
	}
	return s
}

func (s *scene) deletes(plans []Plan, repository string, m Image) bool {
	return slices.ContainsFunc(plans, func(p Plan) bool {
		return p.Repository == host+repository && slices.ContainsFunc(p.Delete, func(i Image) bool { return i.Digest == m.Digest })
	})
}

func (s *scene) wantWhole(plans []Plan, builds []build) {
	for _, b := range builds {
		for _, m := range b.manifests {
			if s.deletes(plans, b.repository, m) {
				s.Fatalf("%s is needed, and its manifest %+v is deleted", b.tagged(), m)
			}
		}
	}
}

func TestNeverDeletesWhatADeployAReleaseOrARollbackCanNeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, keep := newScene(t), rapid.IntRange(0, 3).Draw(t, "keep")
		first := Decide(s.World, keep, nil)
		s.wantWhole(first, s.needed)

		// Between the two looks some needs end, and others begin.
		s.Services = append(s.Services[:len(s.Services)/2], s.service("new", []string{"shop/api", "api"}))
		second := Decide(s.World, keep, first)
		s.wantWhole(second, s.needed)

		// However far the deletion gets, each image that is left is whole.
		for _, plan := range second {
			gone := map[string]bool{}
			for _, turn := range inTurns(plan.Delete) {
				for _, b := range s.builds {
					lost := func(m Image) bool { return slices.Contains(turn, m.Digest) }
					if host+b.repository == plan.Repository && !gone[b.digest()] && slices.ContainsFunc(b.manifests[1:], lost) {
						t.Fatalf("a part of %s goes no later than the image", b.tagged())
					}
				}
				for _, digest := range turn {
					gone[digest] = true
				}
			}
			if len(gone) != len(plan.Delete) {
				t.Fatalf("the turns hold %d of %d images", len(gone), len(plan.Delete))
			}
		}
	})
}

func TestWithNoNeedsExactlyTheNewestBuildsStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, keep := newScene(t), rapid.IntRange(0, 13).Draw(t, "keep")
		s.Services = nil
		plans, newer := Decide(s.World, keep, nil), map[string]int{}
		for _, b := range slices.Backward(s.builds) {
			if newer[b.repository]++; newer[b.repository] <= keep {
				s.wantWhole(plans, []build{b})
			} else if !s.deletes(plans, b.repository, b.manifests[0]) {
				t.Fatalf("%s stays", b.tagged())
			}
		}
		if keep == 0 && slices.ContainsFunc(plans, func(p Plan) bool { return len(p.Keep) > 0 }) {
			t.Fatalf("some parts stay: %+v", plans)
		}
	})
}

func TestImagesThatStay(t *testing.T) {
	image := func(name string, age time.Duration, tags ...string) Image {
		return Image{Digest: digestFor(name), PushedAt: now.Add(-age), Tags: tags}
	}
	index := image("index", 9*time.Hour, "v1")
	index.Children = []string{digestFor("child"), digestFor("attestation")}
	pulled := func(name string, ago time.Duration) Image {
		i := image(name, 9*time.Hour)
		i.PulledAt = now.Add(-ago)
		return i
	}
	outer, archived := image("outer", 9*time.Hour, "outer"), image("archived", time.Hour, "archived")
	outer.Children, archived.Archived = []string{index.Digest}, true
	for name, c := range map[string]struct {
		images, earlier []Image
		keep            int
		deployed        string
		want            []string
	}{
		"the children of a push that has not ended, which take no place among the newest": {
			images: []Image{image("child", time.Minute), image("a", 2*time.Hour, "a"), image("stray", 3*time.Hour)}, keep: 1, want: []string{"child", "a"},
		},
		"all that were pushed in the same second as the last of the newest": {
			images: []Image{image("a", time.Hour, "a"), image("b", time.Hour, "b"), image("c", 2*time.Hour, "c")}, keep: 1, want: []string{"a", "b"},
		},
		"the index of a child that runs by its own digest": {
			images: []Image{index, image("child", 9*time.Hour), image("attestation", 9*time.Hour)}, deployed: digestFor("child"),
			want: []string{"index", "child", "attestation"},
		},
		"what was pulled lately, with the indexes above it": {
			images: []Image{outer, index, pulled("child", 4*time.Hour), pulled("long ago", 6*time.Hour)}, want: []string{"outer", "index", "child"},
		},
		"an archived image, which takes no place among the newest": {
			images: []Image{archived, image("a", 2*time.Hour, "a"), image("b", 3*time.Hour, "b")}, keep: 1, want: []string{"archived", "a"},
		},
		"an image that is tagged with its own digest": {
			images: []Image{image("a", time.Hour, "sha256-"+digestFor("a")[7:])}, keep: 1, want: []string{"a"},
		},
		"what was tagged or pushed since the first look": {
			earlier: []Image{image("a", time.Hour, "a"), image("b", time.Hour, "b")},
			images:  []Image{image("a", time.Hour, "a", "again"), image("b", time.Hour, "b"), image("c", 0, "c")}, want: []string{"a", "c"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			world := func(images []Image) World {
				return World{
					Now: now, PulledAfter: now.Add(-5 * time.Hour),
					Repositories: []Repository{{"api", host + "api", images}}, Services: []Service{{Deployed: []string{c.deployed}}},
				}
			}
			var earlier []Plan
			if c.earlier != nil {
				earlier = Decide(world(c.earlier), c.keep, nil)
			}
			got, want := map[string]bool{}, map[string]bool{}
			for _, kept := range Decide(world(c.images), c.keep, earlier)[0].Keep {
				got[kept.Digest] = true
			}
			for _, name := range c.want {
				want[digestFor(name)] = true
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
