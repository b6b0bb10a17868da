#!/bin/bash
# Writes a properties file that has the values of Secrets in it, and has Spark redact them.

# The result is good both in a properties file and between quotes in a JVM's argument file.
escape() {
  escaped=${1//\\/\\\\}
  escaped=${escaped//$'\n'/\\n}
  escaped=${escaped//$'\r'/\\r}
  escaped=${escaped//\"/\\\"}
  escaped=${escaped//:/\\:}
}

# Takes KEY=VALUE.
add() {
  escape "$1"
  printf '%s\n' "$escaped" >>"$file" || exit
}

# Finds the value that the file gives a key so far, with its escapes.
look_up() {
  local line next continued='(^|[^\\])(\\\\)*\\$' entry='^[[:space:]]*([^[:space:]=:]+)[[:space:]]*[=:]?[[:space:]]*(.*[^[:space:]])'
  own=
  while IFS= read -r line; do
    line=${line%$'\r'}
    [[ $line == *"$1"* ]] || continue
    while [[ $line =~ $continued ]] && read -r next; do line=${line%\\}${next%$'\r'}; done
    if [[ $line =~ $entry && ${BASH_REMATCH[1]} == "$1" ]]; then own=${BASH_REMATCH[2]}; fi
  done <"$file"
}

# Takes a pattern's key, what else it must match, and its default.
widen() {
  look_up "$1"
  local more=$2
  [[ -n $own && " $FIRESTEEL_GOOD_PATTERNS " != *" $1 "* ]] || more+=$values
  [ -n "$more" ] || return 0
  own=${own:-$3}
  escape "${more#|}"
  printf '%s=%s\n' "$1" "$escaped${own:+|$own}" >>"$file" || exit
}

# Takes a folder, and the properties files to start from.
write_secret_settings() (
  LC_ALL=C
  file=$1/spark.properties options=$1/java.options
  shift
  for base; do
    [ ! -e "$base" ] || cat "$base" || exit
    printf '\n\n'
  done >"$file" && : >"$options" || exit
  for name in "${!FIRESTEEL_PLAIN_@}"; do add "${!name}"; done

  keys='|^spark\.(sql\.)?redaction\.(string\.)?regex$' names='secret password token'
  # Spark trims these from both ends of a value in a properties file, but not from a system property.
  blank=$'[\001-\011\013\014\016-\040]'
  for name in "${!FIRESTEEL_SETTING_@}"; do
    setting=${!name}
    key=${setting%%=*} value=${setting#*=}
    if [[ $value != $blank* && $value != *$blank ]]; then
      add "$setting"
    else
      look_up "$key"
      [ -z "$own" ] || { echo "$key comes from a Secret; remove it from spark-defaults.conf" >&2 && exit 1; }
      escape "$setting"
      printf '"-D%s"\n' "$escaped" >>"$options" || exit
    fi
    names+=" $key"
    # Spark also shows a setting of Hadoop, Hive or the metrics under its name without the prefix.
    short=${key#spark.}
    case $short in hadoop.*) short=${short#hadoop.} ;; *) short=${short#metrics.conf.} ;; esac
    keys+='|^(spark\.(hadoop\.|metrics\.conf\.)?)?\Q'$short'\E$'
  done
  if [ -s "$options" ]; then
    look_up spark.driver.extraJavaOptions
    printf 'spark.driver.extraJavaOptions=%s @%s\n' "$own" "$options" >>"$file" || exit
  fi

  # This hides a value that the job passes on under another name. A short one would match much else.
  values=
  for name in "${!FIRESTEEL_SECRET_@}"; do
    value=${!name%$'\n'}
    value=${value//\\E/\\E\\\\E\\Q}
    ((${#value} < 8)) || values+='|\Q'${value//\$/\\E\\\$\\Q}'\E'
  done
  # This part matches nothing. Should the job's code set its own spark.redaction.regex, that finds these words in the
  # other patterns, and so hides the values in them.
  [ -z "$values" ] || values+='|(?!)\Q'$names'\E'
  widen spark.redaction.regex "$keys" '(?i)secret|password|token|access[.]?key'
  widen spark.redaction.string.regex
  look_up spark.sql.redaction.string.regex
  [ -z "$own" ] || widen spark.sql.redaction.string.regex
)
