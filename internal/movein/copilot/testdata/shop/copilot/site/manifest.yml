name: site
type: Static Site
