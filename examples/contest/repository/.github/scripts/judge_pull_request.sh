#!/usr/bin/env bash
# Judges a pull request, and writes its comment.
#
#   judge_pull_request.sh HEAD AUTHOR COMMENT.md
#
# Run it in a checkout of the contest's main branch. HEAD is the pull request's commit, which is
# only read: its files are laid over a copy of the checkout, and run in kjudge's sandbox.
# CONTEST_HOME is the organiser's private folder, with contest.json in it.
#
# Exit status: 0 if every entry is accepted, 1 if one is not, and 2 or 3 if the organiser must act.
set -euo pipefail

if (($# != 3)); then
  echo "usage: $0 HEAD AUTHOR COMMENT.md" >&2
  exit 2
fi
head=$(git rev-parse --verify --end-of-options "$1^{commit}") || exit 2
author=$2
comment=$3
home=${CONTEST_HOME:?set it to the folder that holds contest.json}
entries=${CONTEST_ENTRIES:-entries}
most_files=200
most_bytes=$((4 << 20))

refuse() {
  printf '### Not judged / 未评测\n\n%s\n\n%s\n' "$1" "$2" >"$comment"
  exit 1
}

# This is all of a stranger's text that the script itself puts in a comment.
[[ $author =~ ^[A-Za-z0-9][A-Za-z0-9_-]*$ ]] ||
  refuse "The author's name cannot name a folder." "该用户名不能用作文件夹名。"
own=$entries/$author

work=$(mktemp -d)
trap 'rm -rf "$work"; git worktree prune' EXIT
git diff -z --raw --no-abbrev --no-renames "HEAD...$head" >"$work/changes" || exit 2

paths=()
bytes=0
while IFS=' ' read -r -d '' _ mode _ blob _ && IFS= read -r -d '' path; do
  [[ $path == "$own"/* ]] ||
    refuse "A pull request may change only \`$own/\`." "只能修改 \`$own/\` 中的文件。"
  # A .gitattributes could make git run a filter, and a link could lead to the organiser's files.
  [[ ${path#"$own"} != */.* && $mode =~ ^(100644|100755|000000)$ ]] ||
    refuse "Links, submodules and hidden files are not taken." "不接受链接、子模块和隐藏文件。"
  paths+=("$path")
  [[ $mode == 000000 ]] || bytes=$((bytes + $(git cat-file -s "$blob")))
  ((${#paths[@]} <= most_files && bytes <= most_bytes)) ||
    refuse "The limit is $most_files files and $((most_bytes >> 20)) MiB." \
      "最多 $most_files 个文件，共 $((most_bytes >> 20)) MiB。"
done <"$work/changes"

git worktree add --quiet --detach "$work/tree" HEAD || exit 2
if ((${#paths[@]} > 0)); then
  git -C "$work/tree" --literal-pathspecs restore --source "$head" --staged --worktree -- "${paths[@]}" ||
    refuse "Merge the main branch into this one first." "请先将主分支合并到此分支。"
fi
mkdir -p "$work/tree/$entries" "$home/records" "$home/logs"

# An error of the organiser's may quote a hidden case, and this job's log is public.
status=0
"${KJUDGE:-kjudge}" batch "$work/tree/$entries" --contest "$home/contest.json" --authors top \
  --since HEAD --out "$work/records" --against "$home/records" --comment "$work/comment.md" \
  >"$home/logs/$head.log" 2>&1 || status=$?
if [[ -f $work/comment.md ]]; then
  cp "$work/comment.md" "$comment"
else
  printf '### The judge failed / 评测出错\n\nThe organiser must look into it.\n\n需由组织者处理。\n' >"$comment"
fi
((status < 2)) || echo "kjudge failed; see logs/$head.log in the contest's private folder" >&2
exit "$status"
