# A script around candor-train, which is its argument: the flags, and the files that it reads back.
set -eux
train=$1
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# Row 0 has the wrong label.
awk 'BEGIN { print "note,x,y,junk,kind"
  for (i = 0; i < 60; i++) print "n" i "," i % 2 * 90 + i % 7 "," (1 - i % 2) * 90 + i % 5 ",j," (i % 2 || !i ? "dog" : "cat") }' >table.csv
files="--features table.csv --label-column kind --ignore-column junk --caption-column note"

"$train" $files --test-features table.csv --rows 60 --seed 1 --epochs 20 --decimal point --encoding UTF-8 \
  --unlabelled none --out out --resume
head -n 1 out/suspects.csv | grep '^row,given,suggested,score'
sed -n 2p out/suspects.csv | grep '^0,dog,cat,'
grep '"noise_rate"' out/summary.json
test -s out/report.html
"$train" --model out/model.candor --test-features table.csv --out new
cmp new/predictions.csv out/test_predictions.csv

for method in auto ce sr robust-pll robust-pll-ensemble proden 'pals --delta 0.5' 'em --direction x_to_y' transition-em \
  'co-teaching --noise-rate 0.1' nlnl cc evidential focal gce rce mae nce nfl phuber sce apl nl; do
  "$train" $files --epochs 1 --method $method
done

"$train" --no-such-flag && exit 1 || test $? = 2
"$train" --features missing.csv --label-column kind && exit 1 || test $? = 1
