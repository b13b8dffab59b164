#!/usr/bin/env bash
# install_test.sh prefix|archive CMAKE SOURCE BUILD VERSION
#
# Installs the build in that way and under a strict umask, moves it, makes it read-only, and uses it
# through a link, as an ordinary user.
set -euo pipefail
shopt -s inherit_errexit

way=$1 cmake=$2 source=$3 build=$4 version=$5
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR
umask 022
chmod 755 "$scratch"
cd "$scratch"

# has TEXT PART
has() { [[ $1 == *"$2"* ]] || { echo "\"$2\" is not in: $1" >&2 && false; }; }
# none WHAT LIST
none() { [[ -z $2 ]] || { echo "$1: $2" >&2 && false; }; }

mkdir first
if [[ $way == prefix ]]; then
  # Naming the one component keeps the manifest of a real installation.
  (umask 077 && "$cmake" --install "$build" --prefix "$PWD/first/kjudge" --component Unspecified)
else
  (umask 077 && "$(dirname "$cmake")/cpack" --config "$build/CPackConfig.cmake" -B "$PWD/packed")
  tar -xpf packed/kjudge-"$version"-linux-*.tar.gz -C first
  rm -r packed
fi >/dev/null
prefix="$scratch/moved here"
mv first/* "$prefix"
chmod -R a-w "$prefix"

none "Not for everyone" "$(find "$prefix" \( ! -perm -444 -o -perm -100 ! -perm -111 \))"
none "Not ours" "$(find "$prefix" -name __pycache__ -o -name '*.a' -o -name '*.pc')"
none "A path of the build" "$(grep -rIlF -e "$source/" -e "$build/" -e "$scratch" "$prefix" || :)"
while IFS= read -r -d '' file; do
  paths=$(readelf --dynamic "$file" | sed -n 's/.*R.*PATH.*\[\(.*\)\]/:\1:/p')
  none "$file looks in" "$(grep -F -e "$source/" -e "$build/" -e :: <<<"$paths" || :)"
done < <(find "$prefix/bin" "$prefix/lib" -type f \( -name '*.so' -o -name kjudge -o -name 'kjudge-*' \) -print0)
for folder in kernels baselines schemas docs examples scripts/slurm; do
  [[ -d $source/$folder ]] || continue
  diff -r -x __pycache__ -x '.*cache' -x build -x 'build-*' "$source/$folder" "$prefix/share/kjudge/${folder##*/}"
done
while IFS=: read -r page link; do
  [[ -e ${page%/*}/$link ]] || none "A dead link in $page" "$link"
done < <(grep -roP --include='*.md' '\]\(\K(?!https?:)[^)#]+' "$prefix/share/kjudge")
cmp "$source/LICENSE" "$prefix/share/kjudge/LICENSE"
diff -r -x __pycache__ -x cpu -x cuda -x '*.so' "$build/lib/kjudge" "$prefix/lib/kjudge"

mkdir -m 777 home
ln -s "$prefix/bin/kjudge" home/judge
as_user=(env -C home -u XDG_CACHE_HOME -u KJUDGE_CACHE_DIR HOME="$scratch/home")
((EUID != 0)) || as_user=(setpriv --reuid nobody --regid nogroup --clear-groups "${as_user[@]}")
judge() { "${as_user[@]}" ./judge "$@"; }

has "$(judge --version)" "kjudge $version"
has "$(judge run elu_glu --shape 16x256 --device cpu)" "elu_glu accepted"
judge new elu_glu mine.cpp
"${as_user[@]}" test -w mine.cpp
has "$(judge run elu_glu --shape 16x256 --submission mine.cpp --json mine.json)" "elu_glu accepted"
has "$(judge leaderboard mine.json --format html)" "mine.cpp"

# A folder that the sandbox shows may hold the installation, as /usr does.
if [[ $way == prefix ]] && judge check elu_glu --shape 1x2 --device cpu --sandbox >/dev/null; then
  printf '#include "%s/share/kjudge/LICENSE"\n' "$prefix" >home/peek.cpp
  has "$(judge check elu_glu --submission peek.cpp --sandbox --flags "-I $scratch" || :)" \
    "No such file"
fi

if [[ $way == archive ]]; then
  "$cmake" -S "$source/tests/install" -B consumer -DCMAKE_PREFIX_PATH="$prefix" -DVERSION="$version"
  has "$("$cmake" --build consumer)" "kjudge $version"
fi
