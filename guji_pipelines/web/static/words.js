// What the page says, in English and in Chinese.

const WORDS = {
  language: ["中文", "English"],
  welcome: ["Paste a text, or drop a file anywhere", "貼上文本，或把檔案拖到此頁"],
  paste: ["項籍者下相人也字羽…", "項籍者下相人也字羽…"],
  kinds: [
    "Plain or Kanripo text, TEI, docx, CSV, xlsx or JSONL. Nothing leaves this computer.",
    "純文本、Kanripo、TEI、docx、CSV、xlsx 或 JSONL。文本不會離開這台電腦。",
  ],
  read: ["Read", "開始閱讀"],
  choose: ["Choose a file", "選擇檔案"],
  notes: ["Commentary in", "注文括號"],
  column: ["Table column", "表格欄名"],
  works: ["Your texts", "我的文本"],
  savedIn: ["Saved as you work, in", "隨改隨存，位於"],
  vertical: ["Vertical", "直排"],
  judou: ["句讀", "句讀"],
  words: ["Words", "分詞"],
  translation: ["Translation", "譯文"],
  doubt: ["Next doubt", "下一疑處"],
  doubts: ["doubtful places left", "處存疑"],
  undo: ["Undo", "復原"],
  export: ["Export…", "匯出…"],
  search: ["Find a name", "查找專名"],
  working: ["Working…", "處理中…"],
  saved: ["Saved", "已儲存"],
  offline: ["Not saved: guji serve is not running.", "未儲存：guji serve 沒有運行。"],
  aid: ["The translation is only a reading aid.", "譯文由機器生成，僅供參考，難免有誤。"],
  reviewed: ["Tick when this passage is right: guji finetune learns from it", "校畢請打勾：guji finetune 會學習這一段"],
  keys: [
    "N/P doubts · Enter confirm · , . ; : ? ! \\ marks · Del none · Space word · 1–9 name, 0 none · Shift+arrows extend · Ctrl+Z",
    "N/P 疑處 · Enter 確認 · , . ; : ? ! \\ 標點 · Del 刪除 · 空格 分合 · 1–9 專名，0 取消 · Shift+方向鍵 擴選 · Ctrl+Z",
  ],
  mark: ["Mark", "標點"],
  word: ["Word", "分詞"],
  name: ["Name", "專名"],
  none: ["None", "無"],
  split: ["Split after this", "在此後分開"],
  join: ["Join to the next", "與後詞合併"],
  everywhere: ["All its mentions", "套用到全文"],
  other: ["New label", "新類別"],
  confirm: ["Confirm", "確認"],
  PERSON: ["Person", "人名"],
  LOC: ["Place", "地名"],
  TIME: ["Time", "時間"],
  OFFICE: ["Office", "官名"],
  BOOK: ["Book", "書名"],
  punctuated: ["Punctuated text", "標點文本"],
  tei: ["TEI", "TEI"],
  html: ["Web page", "網頁"],
  csv: ["Index of names (CSV)", "專名索引（CSV）"],
  jsonl: ["JSON Lines", "JSON Lines"],
  conllu: ["CoNLL-U", "CoNLL-U"],
  evahan: ["word/tag", "詞/詞性"],
  spacy: ["spaCy DocBin", "spaCy DocBin"],
  "side-by-side": ["With translation", "文白對照"],
};

let chinese = (localStorage.language ?? navigator.language).startsWith("zh");

export const say = (key) => (Object.hasOwn(WORDS, key) ? WORDS[key][+chinese] : key);

export function speak(change = false) {
  if (change) localStorage.language = (chinese = !chinese) ? "zh" : "en";
  document.documentElement.lang = chinese ? "zh-Hant" : "en";
  for (const one of document.querySelectorAll("[data-say]")) one.textContent = say(one.dataset.say);
  for (const one of document.querySelectorAll("[data-title]")) {
    one.ariaLabel = one.placeholder = say(one.dataset.title);
  }
  document.getElementById("language").textContent = say("language");
}
