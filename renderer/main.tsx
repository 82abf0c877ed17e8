import '@fontsource-variable/inter';
import { createRoot } from 'react-dom/client';
import { followNode } from './api/live.ts';
import { App } from './app.tsx';
import './styles/index.css';

void followNode();
createRoot(document.getElementById('root')!).render(<App />);
