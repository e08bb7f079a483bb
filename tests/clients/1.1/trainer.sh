# A script around candor-train, which is its argument: a table with ids, a review, and votes.
set -eux
train=$1
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# Row 0 has the wrong label.
awk 'BEGIN { print "tag,site,size,zip,seen,sound,note,kind"
  for (i = 0; i < 80; i++) print "T" i ",s" int(i / 4) "," (i % 9 == 4 ? "lost" : i % 2 * 90 + i % 7) "," 100 + i % 2 \
    ",0" 1 + i % 9 "/02/2024," (i % 3 ? "yes" : "no") "," (i % 2 ? "it barks" : "it purrs") "," (i % 2 || !i ? "dog" : "cat") }' >table.csv
columns="--features table.csv --id-column tag --group-column site --number-column size --category-column zip
  --date-column seen --date-order dmy --boolean-column sound --text-column note --missing lost --epochs 5"

"$train" $columns --label-column kind --raw-cells --out out
head -n 1 out/cleaned.csv | grep ',kind,candor_given,candor_suggested,candor_verdict,candor_score'
sed -n 2p out/cleaned.csv | grep '^T0,.*,cat,dog,cat,wrong,'
head -n 1 out/suspects.csv | grep '^row,given,suggested,score,verdict,alternative'
head -n 1 out/to_review.csv | grep '^row,tag,given,suggested,score,alternative,.*answer$'
head -n 1 out/duplicates.csv | grep '^set,kind,table,row,label'

printf 'tag,label\nT0,cat\nT1,dog\n' >answers.csv
"$train" $columns --label-column kind --verified answers.csv --out out
grep '^0,cat,dog' out/verified.csv
for key in verified_rows verified_wrong sampled_rows noise_rate_low noise_rate_high wrong_share doubtful_share \
  columns network_share boosted_trees; do
  grep "\"$key\"" out/summary.json
done

awk 'BEGIN { print "row,annotator,label"
  for (i = 0; i < 80; i++) print i ",ann," (i % 2 ? "dog" : "cat") "\n" i ",bob," (i % 3 ? "dog" : "cat") }' >votes.csv
"$train" $columns --ignore-column kind --annotations votes.csv --out crowd
head -n 1 crowd/annotators.csv | grep '^annotator,votes,accuracy,accuracy_low,accuracy_high,confused_class,confused_with,confusions'
sed -n 2p crowd/annotators.csv | grep '^bob,80,'
head -n 1 crowd/cleaned.csv | grep ',candor_label,'
