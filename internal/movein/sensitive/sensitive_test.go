package sensitive

import (
	"os"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/review/template"
)

func text(key, value string) *template.Value { return &template.Value{Key: key, Text: value} }

func under(key string, kind template.Kind, children ...*template.Value) *template.Value {
	return &template.Value{Key: key, Kind: kind, Children: children}
}

func isSecretVariable(assignment string) bool {
	name, value, _ := strings.Cut(assignment, "=")
	return len(Find(under("", template.Map, under("variables", template.Map, text(name, value))))) > 0
}

func isSecretCommand(line string) bool {
	command := under("command", template.List)
	for word := range strings.SplitSeq(line, " | ") {
		command.Children = append(command.Children, text("", word))
	}
	return len(Find(under("", template.Map, command))) > 0
}

func wantAll(t *testing.T, judge func(string) bool, want bool, cases ...string) {
	t.Helper()
	for _, c := range cases {
		if judge(c) != want {
			t.Errorf("%s: secret is %t; want %t", c, !want, want)
		}
	}
}

func TestVariableIsSecretByItsName(t *testing.T) {
	for name := range strings.FieldsSeq(`DB_PASSWORD PGPASSWORD password PASS DB_PASS DBPASS PW PW2 ROOT_PW MYSQL_PWD PASSWD
		SMTP_PASSPHRASE API_KEY APIKEY apiKey APIKey KEY APP_KEY STRIPE_KEY API_KEY_STRIPE API_KEYS SECRET SECRET_KEY_BASE
		AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN TOKEN GITHUB_TOKEN AUTHTOKEN splunk-token HTTP_Passwd REDIS_AUTH BASIC_AUTH
		HASH_SALT NEW_RELIC_LICENSE_KEY JWT_SIGNING_KEY spring.datasource.password Db__Password clientSecret DB_PASSWORD_2
		PASSWORD_PROD CREDENTIALS GITHUB_PAT VAULT_SECRET_ID URL_SIGNING_SECRET SERVICE_TOKEN REDIS_CACHE_PASSWORD
		RAILS_MASTER_KEY S3_SECRET_KEY USER_PASSWORD`) {
		wantAll(t, isSecretVariable, true, name+"=hunter2", name+"=$hunter2", name+"={{ must_env `X` }}")
	}
	wantAll(t, isSecretVariable, true, "PASSWORD=123456", "DB_PASSWORD=postgres", "SECRET_KEY=/kPx9+Qw/Zr2")
}

func TestVariableIsSecretByItsShape(t *testing.T) {
	for _, value := range []string{
		"postgres://u:hunter2@h/db", "redis://:hunter2@h:6379", "amqps://u:12345@h", "postgres://u:a/b#c@h/db",
		"smtp://me@example.com:hunter2@h", "mongodb+srv://u:hunter2@h", "u:hunter2@tcp(h:3306)/db",
		"jdbc:postgresql://h/db?user=u&password=hunter2", "Server=h;User Id=u;Password=hunter2;", "host=h password=hunter2",
		"-Xmx1g -Dspring.datasource.password=hunter2", `{"db": {"password": "hunter2"}}`, "https://h/x?api_key=hunter2",
		"https://0123456789abcdef0123456789abcdef@o1.ingest.sentry.io/2", "https://hooks.slack.com/services/T0/B0/x",
		"Authorization Bearer hunter2", "Authorization=Basic dTpodW50ZXIy", "x-honeycomb-token=hunter2",
		"-----BEGIN RSA PRIVATE" + " KEY-----\nx", "AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("a", 36),
		"sk_" + "live_abcdefgh", "tR7xQ2mZk9LpVb4NwYc8HsJd3FgKa6Ue",
	} {
		wantAll(t, isSecretVariable, true, "SETTING="+value, "DATABASE_URL="+value)
	}
}

func TestOrdinaryVariableIsNoSecret(t *testing.T) {
	wantAll(t, isSecretVariable, false, strings.Fields(`LOG_LEVEL=debug PORT=8080 DB_USER=shop DB_PASSWORD= PWD=/srv/app
		DATABASE_URL=postgres://u@h:5432/db REDIS_URL=redis://h:6379/0 PROFILE=http://h:8080/@me REPO=ssh://git@github.com/a/b
		TOKEN_URL=https://h/oauth/token TOKEN_TTL=15m ACCESS_TOKEN_EXPIRE_MINUTES=30 MAX_TOKENS=4096 OPENAI_MAX_TOKENS=4096
		PASSWORD_MIN_LENGTH=12 DB_PASSWORD_FILE=/run/secrets/db SECRET_NAME=shop/db DB_SECRET_ID=shop/db SECRETS_PROVIDER=vault
		DB_SECRET=arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbC123 KMS_KEY_ID=1234abcd KMS_KEY=alias/shop
		SORT_KEY=created CACHE_KEY_PREFIX=shop S3_KEY=a/b.csv KEY_SPACE=shop PUBLIC_KEY=abc STRIPE_PUBLISHABLE_KEY=pk_live_x
		TLS_KEY=/etc/ssl/server.key GOOGLE_APPLICATION_CREDENTIALS=creds.json CORS_ALLOW_CREDENTIALS=true AUTH=oidc
		AUTH_DOMAIN=example.com AUTH0_AUDIENCE=shop AUTHOR=me BYPASS=cache PASSENGER_APP_ENV=production PASS_THROUGH=all
		PROXY_PASS=http://localhost:3000 MONKEY=patch KEYCLOAK_REALM=shop TOKENIZER=bpe log_key=log time_key=at
		USERS=http://auth:8080 TOKENS_HOST=token-service:8080 GIT_SHA=0123456789abcdef0123456789abcdef01234567
		RELEASE=0123456789abcdef0123456789abcdef01234567 QUEUE=MyApplicationStackOrdersQueue1A2B3C4D
		CLIENT_ID=tR7xQ2mZk9LpVb4NwYc8HsJd3FgKa6Ue JAVA_OPTS=-Dtoken.ttl=60 SELECTOR=key=value`)...)
}

func TestCommandIsSecretIfItSpellsOutAPassword(t *testing.T) {
	wantAll(t, isSecretCommand, true,
		"redis-server | --requirepass | hunter2", "app | --password=hunter2", "app | -token | hunter2",
		"sh | -c | PGPASSWORD='hunter2' psql", "CMD-SHELL | mysqladmin ping -h db -phunter2", "redis-cli | -a | hunter2 | ping",
		"curl | -fsu | admin:hunter2 | localhost", "curl | -H | X-Api-Key: hunter2 | localhost", "migrate | postgres://u:hunter2@h/db",
		"app | --env=DB_PASSWORD=hunter2", "app | --password | {{ must_env `X` }}")
	wantAll(t, isSecretCommand, false,
		"sh | -c | redis-server --requirepass \"$REDIS_PASSWORD\"", "sh | -c | psql postgres://u:${DB_PASSWORD}@h/db",
		"sh | -c | PGPASSWORD=$(cat /run/secret) psql", "app | --password-file | /run/secrets/db", "psql | --no-password | shop",
		"php | artisan | key:generate | --force", "app | --key | orders", "app | --token | --verbose", "app | --max-tokens | 100",
		"mysql | -p | shop", "CMD-SHELL | curl -f http://localhost:8080/ || exit 1", "nginx | -g | daemon off;",
		"server | --tls-key | /etc/tls/server.key")
}

func TestPasswordIsSecretWhereItIsRepeated(t *testing.T) {
	copied, user := text("ARGS", "login admin hunter2"), text("POSTGRES_USER", "postgres")
	found := Find(under("", template.Map, under("variables", template.Map,
		copied, user, text("PASSWORD", "hunter2"), text("POSTGRES_PASSWORD", "postgres"))))
	if !found[copied] || found[user] {
		t.Errorf("the copy is secret: %t; the user is: %t", found[copied], found[user])
	}
}

// Each line of the two files is a variable, in which \n stands for a line break.
func TestNameAndValueAreJudgedTogether(t *testing.T) {
	for file, want := range map[string]bool{"testdata/secret.txt": true, "testdata/ordinary.txt": false} {
		lines, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(lines)) {
			wantAll(t, isSecretVariable, want, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), `\n`, "\n"))
		}
	}
}

func TestScriptIsReadAsAShellReadsIt(t *testing.T) {
	for _, script := range []string{
		`app --password "${DB_PASSWORD:?}"`, `app --password "${DB_PASSWORD:?password: missing}"`, `app --token ${token:-}`,
		`export DB_PASSWORD=$db_password; exec app`, `app --password $password`, `(app --password $1)`, "PW=`cat /run/pw` app",
		`until mysqladmin ping -h db; do sleep 1; done; mkdir -pv /x; app -port 80`, `mysql -p"$PW" && cp -pr a b`,
		`until mysqladmin ping -h "$H"; do echo "wait"; done; mkdir -pv "/x"`, `redis-cli ping && ls -a /x`,
		`curl -f localhost | sort -u a:b`, `curl -u "$USER:$PASS" -H "Authorization: Bearer ${TOKEN}" x`,
		`psql postgres://$DB_USER:$DB_PASS@$DB_HOST/db; redis-server --requirepass $REDIS_PASSWORD&&x`,
		`artisan password:reset`, `mongod --auth --bind_ip_all`, `start --auth token`,
	} {
		wantAll(t, isSecretCommand, false, "sh | -c | "+strings.ReplaceAll(script, " | ", "|"))
	}
	for _, script := range []string{
		`app --password "${DB_PASSWORD:-letmein}"`, `app ${DB_PASSWORD:-letmein}`, `app --password $hunter2`, `app --password x$PW`,
		`app --verbose --password letmein`, `app --password -Zq1leak`, `app --key Zq1leak`, `mosquitto_sub -u me -P letmein`,
		`mysql -e "select 1; select 2" -pletmein`, "mysql -h db \\\n -pletmein", `echo $(mysql -pletmein)`,
		`psql -c "alter user app password 'letmein'"`, `openssl rsa -passin pass:letmein`,
	} {
		wantAll(t, isSecretCommand, true, "sh | -c | "+script)
	}
	wantAll(t, isSecretCommand, true,
		"mysql | -e | select 1; select 'a | -pletmein", "app | --password | ;x", `["app", "--password", "letmein"]`)
}
