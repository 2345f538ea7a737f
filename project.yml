title: "Guji Pipelines"
description: >
  Build models from public corpora: `spacy project assets`, then `spacy project run WORKFLOW`.
  Set GUJI_ASSETS to use a folder that already has the corpora. docs/embedded-model.md,
  docs/transformers.md, docs/pretraining.md, docs/translation.md and docs/historic-results.md have the details.

vars:
  recipe: "guji_pipelines/configs/embedded.toml"
  manifest: "guji_pipelines/corpora/sources.toml"
  corpus: "corpus/embedded"
  training: "training/embedded"
  gpu_recipe: "guji_pipelines/configs/large-teacher.toml"
  gpu_training: "training/embedded-gpu"
  package: "guji_pipelines"
  plugin: "components/guji_components"
  # --compile trains half as fast again, and needs a C++ compiler.
  compile: "--no-compile"
  # The workflows `transformer` and `pretrain` start from this hub name or folder.
  encoder: "hsc748NLP/GujiRoBERTa_jian_fan"
  # The workflow `transformer`: what it trains, how, and the name and version of its package.
  components: "punctuator,senter,ner,segmenter,tagger"
  encoder_script: "own"
  transformer_recipe: "guji_pipelines/configs/transformer.toml"
  name: "transformer"
  version: "0.1.0"
  # The workflow `pretrain`. Without `text`, a file or a folder, it takes the public corpora.
  text: ""
  script: "mixed"
  scripts: "corpus/scripts"
  pretrained: "training/pretrained"
  epochs: 1
  length: 128
  # The workflow `historic`: its folders, the size of its language models, and the ladder's.
  german: "corpus/historic"
  german_manifest: "guji_pipelines/historic/sources.toml"
  historic: "training/historic"
  lm_hidden: 640
  lm_limit: 56000000
  tagger_epochs: 15
  german_encoder: "deepset/gbert-base"
  ladder_hidden: 256
  ladder_limit: 10000000
  ladder_seeds: 3
  ladder_encoder: "google-bert/bert-base-multilingual-cased"
  ladder_layer: 8
  # The workflow `cluster` takes your own files: a seed for `guji collect`, and the documents.
  seed: "assets/seed.pdf"
  base: "google-bert/bert-base-uncased"
  documents: "assets/documents.csv"
  text_column: "text"
  clusters: 6
  domain: "training/domain"
  short_length: 128
  short_epochs: 36
  long_length: 512
  long_epochs: 4
  # The workflows `translate`, which fine-tunes vars.gpt in vars.script, and `translate-small`.
  pairs: "corpus/translation"
  gpt: "hsc748NLP/GujiGPT_jian_fan"
  gpt_epochs: 5
  gpt_length: 264
  small_steps: 4500
  translators: "training/translation"

directories: ["assets", "corpus", "packages"]

# `spacy project assets` carries on past a bad or missing file, so the steps `prepare` and
# `prepare-historic` check the assets against a manifest. The two Chinese archives are checked there
# only, by their contents. The three German ones are pinned by their commits alone.
assets:
  - dest: "assets/evahan2022/zuozhuan_train_utf8.zip"
    url: "https://raw.githubusercontent.com/CIRCSE/LT4HALA/74d5d02d45c760bf4acdba24b674fe861a2c4672/2022/data_and_doc/zuozhuan_train_utf8.zip"
    checksum: "ffd485bbc06cc7f872002dfc9dc4f025"
  - dest: "assets/evahan2022/EvaHan_testa_gold.txt"
    url: "https://raw.githubusercontent.com/CIRCSE/LT4HALA/74d5d02d45c760bf4acdba24b674fe861a2c4672/2022/data_and_doc/EvaHan_testa_gold.txt"
    checksum: "09f066dee77d6804ea97620dbd72b728"
  - dest: "assets/chisiec/train.txt"
    url: "https://raw.githubusercontent.com/tangxuemei1995/CHisIEC/646a771064f3cfb3507b419949ba45faf3c63bdb/data/ner/train.txt"
    checksum: "35165ee5766a8f2ab210f1c35a132784"
  - dest: "assets/chisiec/dev.txt"
    url: "https://raw.githubusercontent.com/tangxuemei1995/CHisIEC/646a771064f3cfb3507b419949ba45faf3c63bdb/data/ner/dev.txt"
    checksum: "6ec23307e64601bb667371b54068bdaf"
  - dest: "assets/chisiec/test.txt"
    url: "https://raw.githubusercontent.com/tangxuemei1995/CHisIEC/646a771064f3cfb3507b419949ba45faf3c63bdb/data/ner/test.txt"
    checksum: "87bf612f627b6014dacfd759b15e898e"
  - dest: "assets/c-clue/source.txt"
    url: "https://raw.githubusercontent.com/jizijing/C-CLUE/f72f21a84e48079927fce7094d5f4195d8e9bf0c/data_ner/source.txt"
    checksum: "90a7abfd449e59c7930b89c027a47d77"
  - dest: "assets/c-clue/target.txt"
    url: "https://raw.githubusercontent.com/jizijing/C-CLUE/f72f21a84e48079927fce7094d5f4195d8e9bf0c/data_ner/target.txt"
    checksum: "5868057483c6d765fb89fdf19fa6e90e"
  - dest: "assets/c-clue/dev.txt"
    url: "https://raw.githubusercontent.com/jizijing/C-CLUE/f72f21a84e48079927fce7094d5f4195d8e9bf0c/data_ner/dev.txt"
    checksum: "3d964dddfb15f4284d207360031e557f"
  - dest: "assets/c-clue/dev-label.txt"
    url: "https://raw.githubusercontent.com/jizijing/C-CLUE/f72f21a84e48079927fce7094d5f4195d8e9bf0c/data_ner/dev-label.txt"
    checksum: "d7b224c844b140c9f389e6700a054731"
  - dest: "assets/classical-modern/texts.tar.gz"
    url: "https://codeload.github.com/NiuTrans/Classical-Modern/tar.gz/4e746ea9fa99c3c0d7051c45397330bef7b0962d"
  - dest: "assets/chinesenotes/corpus.tar.gz"
    url: "https://codeload.github.com/alexamies/chinesenotes.com/tar.gz/de21945c1a01ffc11f262aa984f7659507e8354c"
  - dest: "assets/europeana/enp_DE.lft.bio"
    url: "https://raw.githubusercontent.com/EuropeanaNewspapers/ner-corpora/6bf838d23112c255fd81431b1187ab30ef6c2d90/enp_DE.lft.bio/enp_DE.lft.bio"
    checksum: "072c5a313b446696594755908293c3bc"
  - dest: "assets/europeana/enp_DE.onb.bio"
    url: "https://raw.githubusercontent.com/EuropeanaNewspapers/ner-corpora/6bf838d23112c255fd81431b1187ab30ef6c2d90/enp_DE.onb.bio/enp_DE.onb.bio"
    checksum: "c4893605aac8a9683c46c3f7d682987e"
  - dest: "assets/germeval2014/NER-de-dev.tsv"
    url: "https://raw.githubusercontent.com/MaviccPRP/ger_ner_evals/091199e6d30885f6bba18dfd1ba1c7ea1dd51898/corpora/germaner/NER-de-dev.tsv"
    checksum: "78b46c9682fae6228d751d3fe0180e7e"
  - dest: "assets/germeval2014/NER-de-test.tsv"
    url: "https://raw.githubusercontent.com/MaviccPRP/ger_ner_evals/091199e6d30885f6bba18dfd1ba1c7ea1dd51898/corpora/germaner/NER-de-test.tsv"
    checksum: "69352958d0e1cd3f55a92360067ec8e5"
  - dest: "assets/hipe2020/HIPE-2022-v2.1-hipe2020-train-de.tsv"
    url: "https://raw.githubusercontent.com/hipe-eval/HIPE-2022-data/147f5bc3c7fb7e5c6b024a9ffd6503cd019fb9ea/data/v2.1/hipe2020/de/HIPE-2022-v2.1-hipe2020-train-de.tsv"
    checksum: "4feb6c85f10fdca1336b93f773c1c356"
  - dest: "assets/hipe2020/HIPE-2022-v2.1-hipe2020-dev-de.tsv"
    url: "https://raw.githubusercontent.com/hipe-eval/HIPE-2022-data/147f5bc3c7fb7e5c6b024a9ffd6503cd019fb9ea/data/v2.1/hipe2020/de/HIPE-2022-v2.1-hipe2020-dev-de.tsv"
    checksum: "bbf1c20696d43727892e12d731f68ce6"
  - dest: "assets/hipe2020/HIPE-2022-v2.1-hipe2020-test-de.tsv"
    url: "https://raw.githubusercontent.com/hipe-eval/HIPE-2022-data/147f5bc3c7fb7e5c6b024a9ffd6503cd019fb9ea/data/v2.1/hipe2020/de/HIPE-2022-v2.1-hipe2020-test-de.tsv"
    checksum: "8306a41e6cd46a0be60f759ce7ee2391"
  - dest: "assets/german-text/wikipedia.tar.gz"
    url: "https://codeload.github.com/dennlinger/klexikon/tar.gz/c909f38794b244c2d55d5b0037755390c56c9610"
  - dest: "assets/german-text/wiener-diarium.tar.gz"
    url: "https://codeload.github.com/acdh-oeaw/digitarium-data/tar.gz/79b4ed7fd83ff3856b0a4f2834d46ffa0d977129"
  - dest: "assets/german-text/reichsanzeiger.tar.gz"
    url: "https://codeload.github.com/UB-Mannheim/reichsanzeiger-gt/tar.gz/0a3a0daf03679dc1d206e17dfdabf62b762b0476"

workflows:
  embedded: ["prepare", "pretrain-compact", "train-teacher", "teach", "train-student", "train-final", "train-marks", "embed"]
  embedded-gpu: ["prepare", "pretrain-large", "tune-large", "distil-large", "embed-distilled"]
  converter: ["fit-converter"]
  transformer: ["prepare", "configure-transformer", "label", "train-transformer", "score-transformer", "package-transformer"]
  pretrain: ["make-scripts", "continue-pretraining"]
  historic: ["prepare-historic", "train-forward", "train-backward", "train-vectors", "train-historic", "score-historic", "score-default", "score-fine-tuned", "layers", "ladder"]
  cluster: ["collect", "adapt-short", "adapt-long", "group", "compare-encoders"]
  translate: ["prepare-pairs", "fine-tune-gpt", "score-gpt"]
  translate-small: ["prepare-pairs", "train-small", "export-small", "score-small"]

commands:
  - name: "prepare"
    help: "Verify the assets; write training arrays and the dev and test files"
    script:
      - "python -m guji_pipelines corpus prepare '${vars.corpus}' --manifest '${vars.manifest}' --recipe '${vars.recipe}'"
    # spaCy joins two bare variables that follow each other in a list, so something parts them.
    deps: ["${vars.manifest}", "project.yml", "${vars.recipe}"]
    outputs: ["${vars.corpus}/vocabulary.npz"]

  - name: "pretrain-compact"
    help: "Pretrain the compact encoder on punctuated text; run it again to resume"
    script:
      - "python -m guji_pipelines model train pretrain '${vars.training}/pretrain.pt' --corpus '${vars.corpus}' --recipe '${vars.recipe}' ${vars.compile}"
    deps: ["${vars.corpus}/vocabulary.npz", "${vars.recipe}"]
    outputs: ["${vars.training}/pretrain.pt"]

  - name: "train-teacher"
    help: "Train the compact teacher on EvaHan; run it again to resume"
    script:
      - "python -m guji_pipelines model train teacher '${vars.training}/teacher.pt' --start '${vars.training}/pretrain.pt' --corpus '${vars.corpus}' --recipe '${vars.recipe}' ${vars.compile}"
    deps: ["${vars.training}/pretrain.pt", "${vars.recipe}"]
    outputs: ["${vars.training}/teacher.pt"]

  - name: "teach"
    help: "Download and fine-tune a BERT; label raw text with it and the compact teacher"
    script:
      - "python -m guji_pipelines model teach '${vars.training}/teacher.pt' '${vars.training}/bert.pt' --corpus '${vars.corpus}' --recipe '${vars.recipe}'"
    deps: ["${vars.training}/teacher.pt", "${vars.recipe}"]
    outputs: ["${vars.corpus}/taught.npz"]

  - name: "train-student"
    help: "Train every head on the labelled, the taught and the raw text; run it again to resume"
    script:
      - "python -m guji_pipelines model train student '${vars.training}/student.pt' --start '${vars.training}/pretrain.pt' --corpus '${vars.corpus}' --recipe '${vars.recipe}' ${vars.compile}"
    deps: ["${vars.training}/pretrain.pt", "${vars.corpus}/taught.npz", "${vars.recipe}"]
    outputs: ["${vars.training}/student.pt"]

  - name: "train-final"
    help: "Train briefly with EvaHan's dev set too; run it again to resume"
    script:
      - "python -m guji_pipelines model train final '${vars.training}/final.pt' --start '${vars.training}/student.pt' --corpus '${vars.corpus}' --recipe '${vars.recipe}' ${vars.compile}"
    deps: ["${vars.training}/student.pt", "${vars.recipe}"]
    outputs: ["${vars.training}/final.pt"]

  - name: "train-marks"
    help: "Train on more punctuated text; run it again to resume"
    script:
      - "python -m guji_pipelines model train marks '${vars.training}/marks.pt' --start '${vars.training}/final.pt' --corpus '${vars.corpus}' --recipe '${vars.recipe}' ${vars.compile}"
    deps: ["${vars.training}/final.pt", "${vars.recipe}"]
    outputs: ["${vars.training}/marks.pt"]

  - name: "embed"
    help: "Export to int8, score on the test files, and replace the model in the package"
    script:
      - "python -m guji_pipelines model embed marks '${vars.training}/marks.pt' '${vars.package}' --corpus '${vars.corpus}' --recipe '${vars.recipe}'"
    deps: ["${vars.training}/marks.pt"]
    outputs: ["${vars.package}/models/lzh", "${vars.package}/meta.json"]

  - name: "pretrain-large"
    help: "Pretrain the large teacher on all the text; run it again to resume"
    script:
      - "python -m guji_pipelines model train pretrain '${vars.gpu_training}/teacher.pt' --corpus '${vars.corpus}' --recipe '${vars.gpu_recipe}' ${vars.compile}"
    deps: ["${vars.corpus}/vocabulary.npz"]
    outputs: ["${vars.gpu_training}/teacher.pt"]

  - name: "tune-large"
    help: "Teach three copies of it words and entities, and have it write variations of raw text"
    script:
      - "python -m guji_pipelines model train tune '${vars.gpu_training}/tuned-1.pt' --seed 1 --start '${vars.gpu_training}/teacher.pt' --corpus '${vars.corpus}' --recipe '${vars.gpu_recipe}'"
      - "python -m guji_pipelines model train tune '${vars.gpu_training}/tuned-2.pt' --seed 2 --start '${vars.gpu_training}/teacher.pt' --corpus '${vars.corpus}' --recipe '${vars.gpu_recipe}'"
      - "python -m guji_pipelines model train tune '${vars.gpu_training}/tuned-3.pt' --seed 3 --start '${vars.gpu_training}/teacher.pt' --corpus '${vars.corpus}' --recipe '${vars.gpu_recipe}'"
      - "python -m guji_pipelines model vary '${vars.gpu_training}/teacher.pt' --corpus '${vars.corpus}' --recipe '${vars.gpu_recipe}' ${vars.compile}"
    deps: ["${vars.gpu_training}/teacher.pt"]
    outputs: ["${vars.corpus}/varied.npz"]

  - name: "distil-large"
    help: "Train the compact encoder on their labels; run it again to resume"
    script:
      - "python -m guji_pipelines model train student '${vars.gpu_training}/student.pt' --teacher '${vars.gpu_training}/teacher.pt' --teacher '${vars.gpu_training}/tuned-1.pt' --teacher '${vars.gpu_training}/tuned-2.pt' --teacher '${vars.gpu_training}/tuned-3.pt' --corpus '${vars.corpus}' --recipe '${vars.gpu_recipe}' ${vars.compile}"
    deps: ["${vars.corpus}/varied.npz"]
    outputs: ["${vars.gpu_training}/student.pt"]

  - name: "embed-distilled"
    help: "Export to int8, score on the test files, and replace the model in the package"
    script:
      - "python -m guji_pipelines model embed student '${vars.gpu_training}/student.pt' '${vars.package}' --corpus '${vars.corpus}' --recipe '${vars.gpu_recipe}'"
    deps: ["${vars.gpu_training}/student.pt"]
    outputs: ["${vars.package}/meta.json"]

  - name: "fit-converter"
    help: "Learn how `guji convert` chooses between traditional forms"
    script:
      - "python -m guji_pipelines model converter '${vars.plugin}/conversion/chooser.npz' --manifest '${vars.manifest}'"
    deps: ["${vars.manifest}"]
    outputs: ["${vars.plugin}/conversion/chooser.npz"]

  - name: "configure-transformer"
    help: "Check that vars.encoder can be fetched, and write its training config"
    script:
      - "python -m guji_pipelines model config 'training/${vars.name}/config.cfg' --encoder '${vars.encoder}' --script '${vars.encoder_script}' --components '${vars.components}' --corpus '${vars.corpus}' --recipe '${vars.transformer_recipe}'"
    deps: ["${vars.corpus}/labels.json", "${vars.transformer_recipe}"]
    outputs: ["training/${vars.name}/config.cfg"]

  - name: "label"
    help: "Have the embedded model label raw text"
    script:
      - "python -m guji_pipelines model label --corpus '${vars.corpus}' --recipe '${vars.transformer_recipe}'"
    deps: ["${vars.corpus}/vocabulary.npz", "${vars.transformer_recipe}"]
    outputs: ["${vars.corpus}/model-labelled.npz"]

  - name: "train-transformer"
    help: "Train vars.components on one shared encoder"
    script:
      - "python -m spacy train 'training/${vars.name}/config.cfg' --output 'training/${vars.name}'"
    deps: ["training/${vars.name}/config.cfg", "${vars.corpus}/model-labelled.npz"]
    outputs: ["training/${vars.name}/model-last"]

  - name: "score-transformer"
    help: "Score it on the test files"
    script:
      - "python -m guji_pipelines model score 'training/${vars.name}/model-last' --corpus '${vars.corpus}'"
    deps: ["training/${vars.name}/model-last"]

  - name: "package-transformer"
    help: "Build a wheel of it in packages/"
    script:
      - "python -m spacy package 'training/${vars.name}/model-last' packages --name '${vars.name}' --version '${vars.version}' --build wheel --force"
    deps: ["training/${vars.name}/model-last"]
    outputs: ["packages/lzh_${vars.name}-${vars.version}"]

  # These two list no files, as spaCy would read a whole corpus into memory to hash it.
  - name: "make-scripts"
    help: "Clean vars.text, and write it in traditional script, in simplified script and in both"
    script:
      - "python -m guji_pipelines corpus scripts '${vars.text}' --output '${vars.scripts}' --manifest '${vars.manifest}'"

  - name: "continue-pretraining"
    help: "Train vars.encoder, a BERT or a GPT, on the corpus in vars.script; run it again to resume"
    script:
      - "python -m guji_pipelines pretrain '${vars.scripts}/${vars.script}.txt' --model '${vars.encoder}' --output '${vars.pretrained}' --epochs ${vars.epochs} --length ${vars.length}"

  - name: "prepare-historic"
    help: "Verify, clean and split the German corpora"
    script:
      - "python -m guji_pipelines historic prepare '${vars.german}' --manifest '${vars.german_manifest}'"
    deps: ["${vars.german_manifest}"]
    outputs: ["${vars.german}/reichsanzeiger-as-printed.txt"]

  - name: "train-forward"
    help: "Train the forward character language model; run it again to resume"
    script:
      - "python -m guji_pipelines historic lm '${vars.german}/wikipedia.txt' '${vars.german}/diarium.txt' '${vars.german}/reichsanzeiger.txt' '${vars.german}/reichsanzeiger.txt' '${vars.german}/reichsanzeiger-as-printed.txt' --as-written --noise fraktur --keep 0.97 --like '${vars.german}/onb-train.txt' --like '${vars.german}/lft-train.txt' --hidden ${vars.lm_hidden} --limit ${vars.lm_limit} --batch 8192 --rate 0.006 --output '${vars.historic}/forward'"
    deps: ["${vars.german}/reichsanzeiger-as-printed.txt"]
    outputs: ["${vars.historic}/forward/settings.json"]

  - name: "train-backward"
    help: "Train the backward one; run it again to resume"
    script:
      - "python -m guji_pipelines historic lm '${vars.german}/wikipedia.txt' '${vars.german}/diarium.txt' '${vars.german}/reichsanzeiger.txt' '${vars.german}/reichsanzeiger.txt' '${vars.german}/reichsanzeiger-as-printed.txt' --as-written --noise fraktur --keep 0.97 --like '${vars.german}/onb-train.txt' --like '${vars.german}/lft-train.txt' --hidden ${vars.lm_hidden} --limit ${vars.lm_limit} --batch 8192 --rate 0.006 --backward --output '${vars.historic}/backward'"
    deps: ["${vars.german}/reichsanzeiger-as-printed.txt"]
    outputs: ["${vars.historic}/backward/settings.json"]

  - name: "train-vectors"
    help: "Train FastText vectors"
    script:
      - "python -m guji_pipelines historic vectors '${vars.german}/wikipedia.txt' '${vars.german}/diarium.txt' '${vars.german}/reichsanzeiger.txt' '${vars.german}/reichsanzeiger.txt' --words 40000 --output '${vars.historic}/vectors'"
    deps: ["${vars.german}/reichsanzeiger-as-printed.txt"]
    outputs: ["${vars.historic}/vectors/settings.json"]

  - name: "train-historic"
    help: "Train the German tagger on GermEval, and then on ONB and LFT"
    script:
      - "python -m guji_pipelines historic train '${vars.german}/onb-train.tsv' '${vars.german}/lft-train.tsv' --dev '${vars.german}/onb-dev.tsv' --dev '${vars.german}/lft-dev.tsv' --transfer '${vars.german}/germeval.tsv' --relabel MISC=O --lm '${vars.historic}/forward' --lm '${vars.historic}/backward' --vectors '${vars.historic}/vectors' --epochs ${vars.tagger_epochs} --output '${vars.historic}/tagger'"
    deps: ["${vars.historic}/forward/settings.json", "${vars.historic}/backward/settings.json", "${vars.historic}/vectors/settings.json"]
    outputs: ["${vars.historic}/tagger/settings.json"]

  - name: "score-historic"
    help: "Score it on the test splits"
    script:
      - "python -m guji_pipelines historic evaluate '${vars.historic}/tagger' '${vars.german}/onb-test.tsv'"
      - "python -m guji_pipelines historic evaluate '${vars.historic}/tagger' '${vars.german}/lft-test.tsv'"
    deps: ["${vars.historic}/tagger/settings.json"]

  - name: "score-default"
    help: "Train the default stack on each corpus alone, and score it"
    script:
      - "python -m guji_pipelines historic train '${vars.german}/onb-train.tsv' --dev '${vars.german}/onb-dev.tsv' --lm '${vars.historic}/forward' --lm '${vars.historic}/backward' --vectors '${vars.historic}/vectors' --output '${vars.historic}/default-onb'"
      - "python -m guji_pipelines historic evaluate '${vars.historic}/default-onb' '${vars.german}/onb-test.tsv'"
      - "python -m guji_pipelines historic train '${vars.german}/lft-train.tsv' --dev '${vars.german}/lft-dev.tsv' --lm '${vars.historic}/forward' --lm '${vars.historic}/backward' --vectors '${vars.historic}/vectors' --output '${vars.historic}/default-lft'"
      - "python -m guji_pipelines historic evaluate '${vars.historic}/default-lft' '${vars.german}/lft-test.tsv'"
      - "python -m guji_pipelines historic train '${vars.german}/hipe-train.tsv' --dev '${vars.german}/hipe-dev.tsv' --lm '${vars.historic}/forward' --lm '${vars.historic}/backward' --vectors '${vars.historic}/vectors' --output '${vars.historic}/default-hipe'"
      - "python -m guji_pipelines historic evaluate '${vars.historic}/default-hipe' '${vars.german}/hipe-test.tsv'"
    deps: ["${vars.historic}/vectors/settings.json"]
    outputs: ["${vars.historic}/default-hipe/settings.json"]

  - name: "score-fine-tuned"
    help: "Fine-tune vars.german_encoder on HIPE, then LFT, then ONB, and score each"
    script:
      - "python -m guji_pipelines historic train '${vars.german}/hipe-train.tsv' --dev '${vars.german}/hipe-dev.tsv' --lm '${vars.historic}/forward' --lm '${vars.historic}/backward' --vectors '${vars.historic}/vectors' --transformer '${vars.german_encoder}' --output '${vars.historic}/tuned-hipe'"
      - "python -m guji_pipelines historic evaluate '${vars.historic}/tuned-hipe' '${vars.german}/hipe-test.tsv'"
      - "python -m guji_pipelines historic train '${vars.german}/lft-train.tsv' --dev '${vars.german}/lft-dev.tsv' --start '${vars.historic}/tuned-hipe' --output '${vars.historic}/tuned-lft'"
      - "python -m guji_pipelines historic evaluate '${vars.historic}/tuned-lft' '${vars.german}/lft-test.tsv'"
      - "python -m guji_pipelines historic train '${vars.german}/onb-train.tsv' --dev '${vars.german}/onb-dev.tsv' --epochs 5 --start '${vars.historic}/tuned-lft' --output '${vars.historic}/tuned-onb'"
      - "python -m guji_pipelines historic evaluate '${vars.historic}/tuned-onb' '${vars.german}/onb-test.tsv'"
    deps: ["${vars.historic}/vectors/settings.json"]
    outputs: ["${vars.historic}/tuned-onb/settings.json"]

  - name: "layers"
    help: "Score and plot each layer of vars.ladder_encoder on ONB"
    script:
      - "python -m guji_pipelines historic layers '${vars.german}/onb-train.tsv' --dev '${vars.german}/onb-dev.tsv' --transformer '${vars.ladder_encoder}' --output '${vars.historic}/layers'"
    deps: ["${vars.german}/reichsanzeiger-as-printed.txt"]
    outputs: ["${vars.historic}/layers/layers.json"]

  - name: "ladder"
    help: "Measure what each kind of embedding adds; run it again to resume"
    script:
      - "python -m guji_pipelines historic ladder '${vars.german}' --hidden ${vars.ladder_hidden} --limit ${vars.ladder_limit} --seeds ${vars.ladder_seeds} --transformer '${vars.ladder_encoder}' --layer ${vars.ladder_layer} --output '${vars.historic}/ladder'"
    deps: ["${vars.german}/reichsanzeiger-as-printed.txt"]
    outputs: ["${vars.historic}/ladder/results.md"]

  - name: "collect"
    help: "Visit the links in vars.seed, or read its folder, and build a corpus; run it again to resume"
    script:
      - "python -m guji_pipelines collect '${vars.seed}' --output '${vars.domain}/corpus'"

  - name: "adapt-short"
    help: "Train vars.base further on the corpus, in short windows; run it again to resume"
    script:
      - "python -m guji_pipelines pretrain '${vars.domain}/corpus/corpus.txt' --model '${vars.base}' --no-extend --length ${vars.short_length} --epochs ${vars.short_epochs} --output '${vars.domain}/short'"
    deps: ["${vars.domain}/corpus/corpus.txt"]
    outputs: ["${vars.domain}/short/pretraining.json"]

  - name: "adapt-long"
    help: "Go on in long windows; run it again to resume"
    script:
      - "python -m guji_pipelines pretrain '${vars.domain}/corpus/corpus.txt' --model '${vars.domain}/short' --no-extend --length ${vars.long_length} --epochs ${vars.long_epochs} --output '${vars.domain}/adapted'"
    deps: ["${vars.domain}/short/pretraining.json"]
    outputs: ["${vars.domain}/adapted/pretraining.json"]

  - name: "group"
    help: "Cluster vars.documents with the default recipe"
    script:
      - "python -m guji_pipelines cluster '${vars.documents}' --text-column '${vars.text_column}' --clusters ${vars.clusters} --output '${vars.domain}/clusters'"
    deps: ["${vars.documents}"]
    outputs: ["${vars.domain}/clusters/summary.json"]

  - name: "compare-encoders"
    help: "Compare Word2Vec, vars.base and the adapted model, with the study's recipe"
    script:
      - "python -m guji_pipelines compare '${vars.documents}' --text-column '${vars.text_column}' --clusters ${vars.clusters} --preset study --encoder word2vec --encoder '${vars.base}' --encoder '${vars.domain}/adapted' --output '${vars.domain}/comparison'"
    deps: ["${vars.documents}", "${vars.domain}/adapted/pretraining.json"]
    outputs: ["${vars.domain}/comparison/summary.json"]

  - name: "prepare-pairs"
    help: "Verify the sentence pairs, filter them, and split them by chapter"
    script:
      - "python -m guji_pipelines translation prepare '${vars.pairs}' --manifest '${vars.manifest}'"
    deps: ["${vars.manifest}"]
    outputs: ["${vars.pairs}/train.tsv"]

  - name: "fine-tune-gpt"
    help: "Download vars.gpt and fine-tune it on the pairs; run it again to resume"
    script:
      - "python -m guji_pipelines translation train '${vars.pairs}' --model '${vars.gpt}' --script ${vars.script} --epochs ${vars.gpt_epochs} --length ${vars.gpt_length} --output '${vars.translators}/gpt'"
    deps: ["${vars.pairs}/train.tsv"]
    outputs: ["${vars.translators}/gpt/translation.json"]

  - name: "score-gpt"
    help: "Score it on the held-out chapters and the held-out book"
    script:
      - "python -m guji_pipelines translation evaluate '${vars.pairs}/test.tsv' '${vars.pairs}/other-book.tsv' --model '${vars.translators}/gpt' --output '${vars.translators}/gpt-scores.json'"
    deps: ["${vars.translators}/gpt/translation.json"]
    outputs: ["${vars.translators}/gpt-scores.json"]

  - name: "train-small"
    help: "Train the small translator from nothing; run it again to resume"
    script:
      - "python -m guji_pipelines translation train-small '${vars.pairs}' --steps ${vars.small_steps} --output '${vars.translators}/small' ${vars.compile}"
    deps: ["${vars.pairs}/train.tsv"]
    outputs: ["${vars.translators}/small/training.json"]

  - name: "export-small"
    help: "Make it an int8 model"
    script:
      - "python -m guji_pipelines translation export '${vars.translators}/small' '${vars.translators}/int8'"
    deps: ["${vars.translators}/small/training.json"]
    outputs: ["${vars.translators}/int8/translation.json"]

  - name: "score-small"
    help: "Score it on the held-out chapters and the held-out book"
    script:
      - "python -m guji_pipelines translation evaluate '${vars.pairs}/test.tsv' '${vars.pairs}/other-book.tsv' --model '${vars.translators}/int8' --output '${vars.translators}/small-scores.json'"
    deps: ["${vars.translators}/int8/translation.json"]
    outputs: ["${vars.translators}/small-scores.json"]
